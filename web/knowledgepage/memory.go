package knowledgepage

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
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
	// form is the fact that is being corrected, or nil.
	form url.Values
}

func (p pages) memory(c echo.Context, by identity.Person) (err error) {
	v := memoryView{shares: knowledge.Manages(by, by.Tenant)}
	if v.memories, err = p.knowledge.Memories(c.Request().Context(), by); err != nil {
		return err
	}
	for _, m := range v.memories {
		if m.ID.String() == c.QueryParam("correct") {
			fact := m.Fact()
			opened, _ := json.Marshal(fact) // it was read from the database
			v.form = url.Values{
				"subject": {m.Subject}, "fact": {m.Text}, "shared": {strconv.FormatBool(m.Shared)}, "roles": {strings.Join(m.Roles, ", ")},
				"days": {strconv.Itoa(*fact.Days)}, "correct": {m.ID.String()}, "opened": {string(opened)},
			}
		}
	}
	return p.site.Page(c, ui.Page{Title: "Memory"}, memoryPage(v))
}

func (p pages) remember(c echo.Context, by identity.Person) (err error) {
	fact := knowledge.Fact{Subject: c.FormValue("subject"), Text: c.FormValue("fact"), Shared: c.FormValue("shared") == "true", Roles: site.Names(c.FormValue("roles"))}
	if typed := strings.TrimSpace(c.FormValue("days")); typed != "" {
		days, err := strconv.Atoi(typed)
		if fact.Days = &days; err != nil {
			return fault.Invalid("Give the days as a whole number.")
		}
	}
	if id := c.FormValue("correct"); id == "" {
		_, err = p.knowledge.Remember(c.Request().Context(), by, fact)
	} else {
		correction := knowledge.Correction{Fact: fact}
		correction.Roles = append([]string{}, fact.Roles...)                // the form showed them, so none means none
		_ = json.Unmarshal([]byte(c.FormValue("opened")), &correction.From) // without it, all that was sent stands
		_, err = p.knowledge.Correct(c.Request().Context(), by, site.ID(id), correction)
	}
	if err != nil {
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
