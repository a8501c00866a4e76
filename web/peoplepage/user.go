package peoplepage

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/people"
	"bridle/internal/value"
	"bridle/web/accountpage"
	"bridle/web/site"
	"bridle/web/ui"
)

func (p pages) showInvitation(c echo.Context, by identity.Person) error {
	if !people.MayAdminister(by) {
		return fault.Forbidden("Only an admin can invite people.")
	}
	return p.Page(c, ui.Page{Title: "Invite", Admin: true}, invitationForm(by))
}

func (p pages) invite(c echo.Context, by identity.Person) error {
	account, err := accountIn(c)
	if err != nil {
		return err
	}
	link, err := p.People.Invite(c.Request().Context(), by, account)
	return showLink(c, link, err)
}

func (p pages) resetPassword(c echo.Context, by identity.Person) error {
	link, err := p.People.ResetPassword(c.Request().Context(), by, site.ID(c.Param("id")))
	return showLink(c, link, err)
}

func (p pages) resetSecondFactor(c echo.Context, by identity.Person) error {
	id := site.ID(c.Param("id"))
	if err := p.People.ResetSecondFactor(c.Request().Context(), by, id); err != nil {
		return err
	}
	return site.Redirect(c, root+"/"+id.String()+"?saved")
}

func showLink(c echo.Context, link people.Link, err error) error {
	if err != nil {
		return err
	}
	return site.Fragment(c, http.StatusOK, passwordLink(link))
}

func (p pages) showUser(c echo.Context, by identity.Person) error {
	user, err := p.People.Get(c.Request().Context(), by, site.ID(c.Param("id")))
	if err != nil {
		return err
	} else if !people.MayAdminister(by) {
		return site.Redirect(c, "/account")
	}
	tokens, err := accountpage.TokensOf(c, p.People, by, user.Person)
	if err != nil {
		return err
	}
	return p.Page(c, ui.Page{Title: user.Ref().Name, Admin: true}, userForm(user, tokens, c.QueryParams().Has("saved")))
}

func (p pages) saveUser(c echo.Context, by identity.Person) error {
	account, err := accountIn(c)
	if err != nil {
		return err
	}
	change := people.Edit{Change: people.Change{
		Email: &account.Email, Name: &account.Name, Roles: &account.Roles, Attributes: &account.Attributes, Disabled: new(c.FormValue("disabled") != ""),
	}}
	if json.Unmarshal([]byte(cmp.Or(c.FormValue("opened"), "null")), &change.From) != nil {
		return fault.Invalid("This form is incomplete or out of date. Reload the page, and try again.")
	}
	user, err := p.People.Update(c.Request().Context(), by, site.ID(c.Param("id")), change)
	if err != nil {
		return err
	}
	return site.Redirect(c, root+"/"+user.ID+"?saved")
}

func accountIn(c echo.Context) (account people.Account, err error) {
	account = people.Account{
		Email: c.FormValue("email"), Name: c.FormValue("name"), Tenant: strings.TrimSpace(c.FormValue("tenant")),
		Roles: site.Names(c.FormValue("roles")),
	}
	for _, role := range people.BuiltInRoles {
		if c.FormValue("role_"+role.Name) != "" {
			account.Roles = append(account.Roles, role.Name)
		}
	}
	account.Attributes, err = parseAttributes(c.FormValue("attributes"))
	return account, err
}

func ownRoles(p identity.Person) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(p.Roles), func(name string) bool {
		return slices.ContainsFunc(people.BuiltInRoles, func(r people.Role) bool { return r.Name == name })
	}), ", ")
}

// attributeLines writes NAME=TEXT, so that an id such as 0042 stays a text, and NAME:=JSON for any other value.
// What a line cannot hold is written as one JSON object.
func attributeLines(attributes identity.Fields) string {
	var lines strings.Builder
	whole, fits := value.Object{}, true
	for _, name := range value.Keys(attributes) {
		whole[name] = value.OfText(string(attributes[name]))
		fits = fits && fitsLine(name) && name != "" && !strings.ContainsAny(name, "=:{")
		if text, ok := whole[name].(string); ok && fitsLine(text) {
			fmt.Fprintf(&lines, "%s=%s\n", name, text)
		} else {
			fmt.Fprintf(&lines, "%s:=%s\n", name, value.Encode(whole[name]))
		}
	}
	if !fits {
		return string(value.Encode(whole))
	}
	return lines.String()
}

func fitsLine(text string) bool {
	return text == strings.TrimSpace(text) && !strings.ContainsAny(text, "\r\n")
}

func parseAttributes(text string) (identity.Fields, error) {
	attributes := identity.Fields{}
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		if err := json.Unmarshal([]byte(text), &attributes); err != nil {
			return nil, fault.Invalid("The attributes are not a valid JSON object: %v", err)
		}
		return attributes, nil
	}
	for n, line := range strings.Split(text, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		name, content, found := strings.Cut(line, "=")
		name, isJSON := strings.CutSuffix(name, ":")
		name, content = strings.TrimSpace(name), strings.TrimSpace(content)
		if !found || name == "" || attributes[name] != nil {
			return nil, fault.Invalid("Line %d of the attributes must be NAME=VALUE, with a name of its own.", n+1)
		}
		if attributes[name] = value.Encode(content); isJSON {
			if attributes[name] = []byte(content); !attributes[name].IsValid() {
				return nil, fault.Invalid("Line %d of the attributes has no valid JSON after :=.", n+1)
			}
		}
	}
	return attributes, nil
}

// opened is the version from which an edit begins.
func opened(user identity.Person) string {
	encoded, _ := json.Marshal(people.Whole(user)) // it was read from the database
	return string(encoded)
}
