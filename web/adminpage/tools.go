package adminpage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"bridle/internal/admin/tryout"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
	"bridle/web/site"
	"bridle/web/ui"
)

const toolsPath = "/admin/tools"

type toolPages struct {
	sectionPages
	bench *tryout.Service
}

// MountTools adds the list of tools and the adapter editor.
func MountTools(s *site.Site, bench *tryout.Service) {
	section := Section{
		Name: "tools", Title: "Tools", Noun: "adapter", About: "What agents see. Open a tool to shape it, preview it and try it.", Fields: toolFields,
		List: func(_ context.Context, _ identity.Person, now *spec.Config, query url.Values) (templ.Component, error) {
			return toolList(now, query.Get("q")), nil
		},
	}
	p := toolPages{sectionPages{Section: section, site: s, admin: bench.Admin}, bench}
	p.mount(p.edit, p.save)
	s.Post(toolsPath+"/preview", p.preview)
	s.Post(toolsPath+"/try", p.try)
}

// CallPath is the address of the editor of the tool that a task called, with that call as its sample.
func CallPath(task uuid.UUID, call *run.Intended) string {
	return toolsPath + "/edit?" + url.Values{"tool": {call.Tool}, "source": {call.Source}, "call": {fmt.Sprint(task, ".", call.Call)}}.Encode()
}

func toolPath(t *tool.Tool) string {
	if t.Shape != "" {
		return EditPath("tools", t.Shape)
	}
	return newToolPath(t.SourceName())
}

func newToolPath(source string) string { return toolsPath + "/new?source=" + url.QueryEscape(source) }

// An editor is a tool's form, with a row for each argument and a preview.
type editor struct {
	*form
	now *spec.Config
	// source is the tool as its server has it, or nil if that has not listed it.
	source *tool.Tool
	rows   []argumentRow
	sample tryout.Sample
	calls  []tryout.RecordedCall
	// draft is the change that saving would make, and refusal is why it cannot be made, if that is known.
	draft   spec.Change
	refusal error
	shown   tryout.Preview
	// faults says what keeps the draft from being previewed.
	faults []string
}

func (e *editor) sourceName() string { return value.TextOf(e.item["source"]) }

// live returns the tool in force that the editor is about, or nil.
func (e *editor) live() *tool.Tool {
	return e.inForce(func(t *tool.Tool) bool { return t.Shape == e.key })
}

// inForce finds a tool in force over the editor's source, or returns nil.
func (e *editor) inForce(wanted func(*tool.Tool) bool) *tool.Tool {
	for _, t := range e.now.Tools {
		if wanted(t) && t.SourceName() == e.sourceName() {
			return t
		}
	}
	return nil
}

func (e *editor) title() string {
	if t := e.live(); t != nil {
		return t.Name
	}
	return cmp.Or(e.key, "New adapter")
}

// open returns the editor of the stored item, or of a new one over a source.
func (p toolPages) open(c echo.Context, by identity.Person) (*editor, error) {
	f, now, err := p.sectionPages.open(c, by)
	if err != nil {
		return nil, err
	}
	if f.key == "" {
		f.item["source"] = c.FormValue("source")
	}
	e := &editor{form: f, now: now, sample: tryout.Sample{
		Call: c.FormValue("call"), Arguments: c.FormValue("sample-arguments"), Result: c.FormValue("sample-result"), Failed: c.FormValue("sample-failed") != "",
	}}
	e.source, _ = now.Draft(spec.Tool{Source: e.sourceName()})
	e.rows = loadRows(f.item, e.source)
	server, _, _ := strings.Cut(e.sourceName(), "/")
	settings, _ := spec.Find(now.Document.Servers, server)
	f.fields = slices.DeleteFunc(f.fields, func(field Field) bool {
		return field.Name == "headers" && settings.URL == "" || field.Name == "env" && settings.Command == ""
	})
	return e, nil
}

// typed returns the editor as it was posted.
func (p toolPages) typed(c echo.Context, by identity.Person) (*editor, error) {
	e, err := p.open(c, by)
	if err != nil {
		return nil, err
	}
	for i := range e.rows {
		opened := e.rows[i]
		e.rows[i].read(c)
		e.rows[i].store(e.item, opened, e.source)
	}
	e.draft, e.refusal = e.change(c, p.Name, e.now)
	if e.refusal == nil && e.key == "" && e.live() != nil && e.draft.Put.Tools[0].Name != "" {
		// The first adapter over a source gives its tool another name.
		e.draft.Rename = []spec.Rename{{Ref: p.ref(e.sourceName()), To: e.draft.Put.Tools[0].Name}}
	}
	return e, nil
}

func (p toolPages) edit(c echo.Context, by identity.Person) error {
	e, err := p.open(c, by)
	if err != nil {
		return err
	} else if t := e.inForce(func(t *tool.Tool) bool { return t.Name == c.QueryParam("tool") }); t != nil {
		return site.Redirect(c, toolPath(t)+"&call="+url.QueryEscape(e.sample.Call))
	} else if e.sourceName() == "" {
		return p.site.Page(c, ui.Page{Title: "New adapter", Admin: true}, sourceChoice(e.now))
	}
	e.saved = c.QueryParams().Has("saved")
	shape, _ := spec.Find(e.now.Document.Tools, e.key)
	shape.Source = e.sourceName()
	e.draft.Put.Tools = []spec.Tool{shape}
	return p.show(c, by, http.StatusOK, e)
}

func (p toolPages) show(c echo.Context, by identity.Person, status int, e *editor) (err error) {
	if e.calls, err = p.bench.RecordedCalls(c.Request().Context(), by, e.sourceName()); err != nil {
		return err
	}
	if c.Request().Method == http.MethodGet && e.sample.Call == "" && len(e.calls) > 0 {
		e.sample.Call = e.calls[0].ID
	}
	if err := p.fillPreview(c.Request().Context(), by, e); err != nil {
		return err
	}
	if e.key != "" || e.live() != nil {
		if err := p.describe(c.Request().Context(), by, e.form, cmp.Or(e.key, e.sourceName())); err != nil {
			return err
		}
	}
	return p.site.PageWithStatus(c, status, ui.Page{Title: e.title(), Admin: true}, editorPage(e))
}

// fillPreview fills in the preview, or what stands in its way.
func (p toolPages) fillPreview(ctx context.Context, by identity.Person, e *editor) error {
	refusal := e.refusal
	if len(e.draft.Put.Tools) > 0 && !errors.As(refusal, new(yamldoc.Problems)) {
		if e.shown, refusal = p.bench.Preview(ctx, by, e.draft.Put.Tools[0], e.sample); e.shown.Problems != nil {
			refusal = e.shown.Problems
		}
	}
	if problems, ok := errors.AsType[yamldoc.Problems](refusal); ok {
		for _, problem := range problems {
			label, _ := e.place(problem)
			e.faults = append(e.faults, label+problem.Message+".")
		}
	} else if refusal != nil {
		_, message, refused := site.Refused(refusal)
		if !refused {
			return refusal
		}
		e.faults = []string{message}
	}
	return nil
}

// place finds the control that a problem belongs to, and gives its label and where its problem goes.
func (e *editor) place(problem yamldoc.Problem) (label string, slot *string) {
	tokens := append(slices.Collect(problem.Field.Tokens()), "", "", "", "")[2:]
	for i, row := range e.rows {
		if slices.Contains(argumentKeys, tokens[0]) && row.name == tokens[1] {
			return "The argument " + row.name + ": ", &e.rows[i].problem
		}
	}
	for i, field := range e.fields {
		if field.Name == tokens[0] || field.Name == tokens[0]+"/"+tokens[1] {
			return field.Label + ": ", &e.fields[i].Problem
		}
	}
	return "", &e.problem
}

func (p toolPages) preview(c echo.Context, by identity.Person) error {
	e, err := p.typed(c, by)
	if err == nil {
		err = p.fillPreview(c.Request().Context(), by, e)
	}
	if err != nil {
		return err
	}
	return site.Fragment(c, http.StatusOK, previewPanel(e))
}

func (p toolPages) save(c echo.Context, by identity.Person) error {
	e, err := p.typed(c, by)
	if err != nil {
		return err
	}
	if e.refusal != nil {
		return p.refuse(c, by, e, e.refusal)
	}
	applied, err := p.admin.Apply(c.Request().Context(), by, e.draft)
	if err != nil {
		return p.refuse(c, by, e, err)
	}
	return p.showSaved(c, e.draft, applied)
}

func (p toolPages) refuse(c echo.Context, by identity.Person, e *editor, err error) error {
	problems, ok := errors.AsType[yamldoc.Problems](err)
	if !ok {
		return err
	}
	e.refusal, e.problem = err, "Nothing was changed. "
	for _, problem := range problems {
		_, slot := e.place(problem)
		*slot += value.Capital(problem.Message) + ". "
	}
	return p.show(c, by, http.StatusUnprocessableEntity, e)
}

// try calls the tool as it is saved, and shows the draft again, now on that call.
func (p toolPages) try(c echo.Context, by identity.Person) error {
	e, err := p.typed(c, by)
	if err != nil {
		return err
	}
	t := e.live()
	if t == nil {
		return fault.Conflict("Save the adapter first. Only a saved tool can be called.")
	}
	task, err := p.bench.Try(c.Request().Context(), by, t.Name, []byte(cmp.Or(strings.TrimSpace(e.sample.Arguments), "{}")))
	if err != nil {
		return p.refuse(c, by, e, err)
	}
	e.sample.Call = fmt.Sprint(task.ID, ".1")
	return p.show(c, by, http.StatusOK, e)
}
