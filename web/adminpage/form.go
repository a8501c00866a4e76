package adminpage

import (
	"context"
	"errors"
	"slices"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"bridle/internal/admin"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
	"bridle/web/site"
)

// A form is an item's fields with what has been typed into them.
type form struct {
	// key is empty for an item that does not exist yet.
	key string
	// began is the configuration from which the edit began, and item is what that holds.
	began  *spec.Config
	item   value.Object
	fields []Field
	// problem is what is wrong and belongs to no one field.
	problem string
	saved   bool
	// setup is read after a save, to say what comes next.
	setup  Setup
	detail templ.Component
	uses   *admin.Uses
}

// open returns the form of the item that the request names, as it was when the edit began, and the live configuration.
func (p sectionPages) open(c echo.Context, by identity.Person) (*form, *spec.Config, error) {
	ctx := c.Request().Context()
	now, err := p.admin.Live(ctx, by)
	if err != nil {
		return nil, nil, err
	}
	f := &form{key: c.FormValue("key"), began: now, item: value.Object{}}
	if revision := site.Number(c.Request().PostFormValue("revision")); revision != 0 {
		if f.began, err = p.admin.Config.Revision(ctx, revision); err != nil {
			return nil, nil, err
		}
	}
	if f.key != "" {
		var found bool
		if f.item, found = f.began.Document.Item(p.ref(f.key)); !found {
			return nil, nil, fault.NotFound(p.Noun)
		}
	}
	f.fields = slices.DeleteFunc(p.Fields(f.began), func(field Field) bool { return field.shownFor != nil && !field.shownFor(f.item) })
	for i := range f.fields {
		f.fields[i].load(f.item, f.key == "")
	}
	return f, now, nil
}

func (p sectionPages) ref(key string) spec.Ref { return spec.Ref{Section: p.Name, Key: key} }

// describe adds what is shown beside the form of an item that still exists.
func (p sectionPages) describe(ctx context.Context, by identity.Person, f *form, key string) error {
	uses, err := p.admin.Uses(ctx, by, p.ref(key))
	if errors.Is(err, fault.ErrNotFound) {
		return nil
	} else if f.uses = &uses; err == nil && p.Detail != nil {
		f.detail, err = p.Detail(ctx, by, p.admin.Config.Known().Config, key)
	}
	return err
}

// change writes what was typed over the item as it was opened. What others have changed since is merged in later.
func (f *form) change(c echo.Context, section string, now *spec.Config) (change spec.Change, err error) {
	var problems yamldoc.Problems
	for i := range f.fields {
		field := &f.fields[i]
		field.Value = c.FormValue(field.Name)
		if err := field.store(f.item); err != nil {
			problems = append(problems, yamldoc.Problem{Field: jsontext.Pointer("/" + section + "/0/" + field.key()), Message: err.Error()})
		}
	}
	if problems != nil {
		return change, problems
	}
	if err := yamldoc.DecodeJSON(value.Encode(value.Object{section: value.Array{f.item}}), &change.Put); err != nil {
		return change, err
	}
	change.From = f.began.Revision
	ref := change.Put.Refs()[0]
	if _, taken := now.Document.Item(ref); taken && ref.Key != f.key {
		return change, ref.Taken()
	}
	if f.key != "" && ref.Key != f.key && ref.Key != "" {
		change.Rename = []spec.Rename{{Ref: spec.Ref{Section: section, Key: f.key}, To: ref.Key}}
	}
	return change, nil
}

// showSaved leads to the item, which someone may have renamed meanwhile, unless the editor has agreed that it stays removed.
func (p sectionPages) showSaved(c echo.Context, change spec.Change, applied admin.Applied) error {
	ref := change.Put.Refs()[0]
	if len(applied.Changes) == 1 {
		ref = applied.Changes[0].Ref
	}
	if _, exists := p.admin.Config.Known().Document.Item(ref); !exists {
		return fault.Conflict("Nothing was saved: someone has removed or renamed %s meanwhile.", ref.Words())
	}
	return site.Redirect(c, EditPath(p.Name, ref.Key)+"&saved")
}

// ItemPath is the address of an item's page. main has one even while it is not configured.
func ItemPath(now *spec.Config, ref spec.Ref) string {
	if ref.Section == "agents" {
		return agentPath(now, ref.Key)
	}
	return EditPath(ref.Section, ref.Key)
}
