package knowledgepage

import (
	"cmp"
	"math"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/knowledge"
	"bridle/web/site"
	"bridle/web/ui"
)

type memoryView struct {
	memories []knowledge.Memory
	// shares is true for someone who may change what the tenant shares.
	shares bool
	form   url.Values
}

func (p pages) memory(c echo.Context, by identity.Person) (err error) {
	v := memoryView{shares: knowledge.Manages(by, by.Tenant)}
	if v.memories, err = p.knowledge.Memories(c.Request().Context(), by); err != nil {
		return err
	}
	for _, m := range v.memories {
		if m.ID.String() == c.QueryParam("correct") {
			v.form = url.Values{
				"subject": {m.Subject}, "fact": {m.Text}, "shared": {strconv.FormatBool(m.Shared)}, "roles": {strings.Join(m.Roles, ", ")},
				"days": {strconv.Itoa(int(math.Ceil(time.Until(m.Expires).Hours() / 24)))},
			}
		}
	}
	return p.site.Page(c, ui.Page{Title: "Memory"}, memoryPage(v))
}

func (p pages) remember(c echo.Context, by identity.Person) error {
	days, err := strconv.Atoi(cmp.Or(c.FormValue("days"), "0"))
	if err != nil {
		return fault.Invalid("Give the days as a whole number.")
	}
	fact := knowledge.Fact{Subject: c.FormValue("subject"), Text: c.FormValue("fact"), Days: days, Shared: c.FormValue("shared") == "true", Roles: site.Names(c.FormValue("roles"))}
	if _, err := p.knowledge.Remember(c.Request().Context(), by, fact); err != nil {
		return err
	}
	return site.Redirect(c, "/memory")
}

func (p pages) forget(c echo.Context, by identity.Person) error {
	if err := p.knowledge.Forget(c.Request().Context(), by, site.ID(c.Param("id"))); err != nil {
		return err
	}
	return site.Redirect(c, "/memory")
}
