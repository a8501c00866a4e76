package serverpage

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/web/site"
	"bridle/web/ui"
)

const importPath = "/admin/servers/import"

var importPage = ui.Page{Title: "Import servers", Admin: true}

func (p pages) showImport(c echo.Context, by identity.Person) error {
	if err := admin.Authorize(by); err != nil {
		return err
	}
	return p.site.Page(c, importPage, importForm(admin.ServerImport{}, admin.ServersImported{}, ""))
}

func (p pages) doImport(c echo.Context, by identity.Person) error {
	in := admin.ServerImport{Text: c.FormValue("text"), Variables: variablesIn(c), Replace: c.FormValue("replace") != "", DryRun: c.FormValue("import") == ""}
	result, err := p.servers.ImportServers(c.Request().Context(), by, in)
	switch status, problem, _ := site.Refused(err); {
	case status == http.StatusUnprocessableEntity:
		return p.site.PageWithStatus(c, status, importPage, importForm(in, admin.ServersImported{}, problem))
	case err != nil:
		return err
	case in.DryRun:
		return p.site.Page(c, importPage, importForm(in, result, ""))
	}
	return p.site.Page(c, importPage, importDone(result))
}
