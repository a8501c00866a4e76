// Package tracepage serves a task's trace.
package tracepage

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
	"bridle/internal/run"
	"bridle/internal/trace"
	"bridle/internal/value"
	"bridle/web/site"
	"bridle/web/ui"
)

// Mount adds the page.
func Mount(s *site.Site, traces *trace.Service) {
	s.Get("/tasks/:id/trace", func(c echo.Context, by identity.Person) error {
		log, err := traces.Open(c.Request().Context(), by, site.ID(c.Param("id")))
		if err != nil {
			return err
		}
		return s.Page(c, ui.Page{Title: "Trace", Width: ui.Wide}, timeline(log))
	})
}

// describe words an event in one line.
func describe(t *run.Task, record run.Record) string {
	switch e := record.Event.(type) {
	case *run.Started:
		return e.Agent + ": " + e.Brief
	case *run.Requested:
		return fmt.Sprintf("Asked %s to %s", e.Model, e.Purpose)
	case *run.Replied:
		return fmt.Sprintf("%d tokens. %s", e.Usage.Tokens(), e.Text)
	case *run.Failed:
		return e.Cause
	case *run.Returned:
		return e.Reason
	case *run.Asked:
		return fmt.Sprintf("%s: %s", e.Type, e.Summary)
	case *run.Decided:
		return fmt.Sprintf("%s: %s", e.By.Name, e.Verdict)
	case *run.Intended:
		return fmt.Sprintf("%s %s", e.Tool, e.Wire)
	case *run.Resulted:
		return fmt.Sprintf("%s, %s: %s", t.Call(e.Call).Name, e.Status, e.Text)
	case *run.Concluded:
		return e.String()
	}
	return ""
}

func data(record run.Record) string {
	encoded, _ := json.Marshal(record.Event) // it was decoded from JSON
	return value.Cut(string(encoded), 20_000)
}
