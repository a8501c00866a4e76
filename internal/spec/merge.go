package spec

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/confirm"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// In a merge these stand for the values of secrets, which are neither compared nor shown.
const (
	typedHere    Secret = "(the secret that you typed)"
	typedByOther Secret = "(another secret)"
)

// Over returns the change that makes to now only the edits that c made to the snapshot from which it began.
func (c Change) Over(now, began Snapshot, since Since, arbiter *confirm.Arbiter, builtins []tool.Tool) (_ Change, err error) {
	now.Document = now.Document.Clone()
	now.Document.rewriteSecrets(func(id string, s Secret) Secret {
		if s == Stored && slices.Contains(since.ChangedSecrets, id) {
			return typedByOther
		}
		return s
	})
	if now, _, _, err = now.Renamed(c.Rename, nil, builtins); err == nil {
		began, _, _, err = began.Renamed(c.Rename, nil, builtins)
	}
	if err != nil {
		return c, err
	}
	c.From, c.Put = 0, c.Put.Clone()
	for _, r := range since.Renames {
		began = c.follow(r, began, builtins)
	}
	typed := c.Put.withholdSecrets(&began.Document)
	m := merger{began.Document.encoded(), now.Document.encoded(), arbiter}
	for ref, it := range c.Put.all() {
		if !m.put(ref, it) {
			c.overtaken = append(c.overtaken, ref)
		}
	}
	c.Remove = slices.DeleteFunc(slices.Clone(c.Remove), func(ref Ref) bool { return !m.removes(ref) })
	c.Listings = maps.Clone(c.Listings)
	maps.DeleteFunc(c.Listings, func(server string, _ Listing) bool {
		return !reflect.DeepEqual(began.Listings[server], now.Listings[server])
	})
	c.Put.rewriteSecrets(func(id string, s Secret) Secret {
		if s != typedHere && s != typedByOther {
			return s
		} else if s == typedHere && typed[id] == "" { // it was typed for another address
			c.Unknown = append(c.Unknown, SecretName(id))
		}
		return cmp.Or(Secret(typed[id]), Stored)
	})
	return c, nil
}

// follow rewrites the change in the names that someone's rename has brought, and returns its beginning in them too.
func (c *Change) follow(r Rename, began Snapshot, builtins []tool.Tool) Snapshot {
	edited := Snapshot{Document: began.Document.Clone(), Listings: began.Listings}
	edited.Document.put(&c.Put, nil)
	renamed, _, _, err := edited.Renamed([]Rename{r}, nil, builtins)
	later, _, _, errLater := began.Renamed([]Rename{r}, nil, builtins)
	if err != nil || errLater != nil { // it is of an item that came later
		return began
	}
	c.Remove, c.Unknown = slices.Clone(c.Remove), slices.Clone(c.Unknown)
	for i, s := range edited.Document.sections() {
		for n, it := range s.items() { // a rename leaves each item in its place
			now := renamed.Document.sections()[i].items()[n]
			was, is := Ref{s.name, it.Key()}, Ref{s.name, now.Key()}
			if put := c.Put.item(was); put != nil {
				reflect.ValueOf(put).Elem().Set(reflect.ValueOf(now).Elem())
			}
			if at := slices.Index(c.Remove, was); at >= 0 {
				c.Remove[at] = is
			}
			for at, name := range c.Unknown {
				if field, ok := strings.CutPrefix(name, secretName(was, "")); ok {
					c.Unknown[at] = secretName(is, field)
				}
			}
		}
	}
	return later
}

// withholdSecrets takes the typed values out of d, and returns them.
func (d *Document) withholdSecrets(began *Document) Secrets {
	for i, m := range d.Models { // a key that is left out is kept
		if old, _ := Find(began.Models, m.Name); m.APIKey == "" && m.BaseURL == old.BaseURL {
			d.Models[i].APIKey = old.APIKey
		}
	}
	typed := Secrets{}
	d.rewriteSecrets(func(id string, s Secret) Secret {
		if !s.isValue() {
			return s
		}
		typed[id] = string(s)
		return typedHere
	})
	return typed
}

type merger struct {
	began, now map[Ref]jsontext.Value
	arbiter    *confirm.Arbiter
}

func valueOf(item jsontext.Value) value.Value {
	if item == nil {
		return value.Absent{}
	}
	return value.OfText(string(item))
}

const removed = "(removed)"

// removes reports whether an item is still to be removed.
func (m merger) removes(ref Ref) bool {
	began, theirs := valueOf(m.began[ref]), valueOf(m.now[ref])
	if m.now[ref] == nil {
		return m.began[ref] == nil // Apply then says that there is no such item
	}
	return value.Equal(began, theirs) || m.arbiter.KeepsMine(confirm.Clash{Subject: ref.String(), Mine: removed, Theirs: confirm.Shown(theirs)})
}

// put merges the others' edits into an item. It returns false if the item is to stay removed.
func (m merger) put(ref Ref, it item) bool {
	encoded, _ := json.Marshal(it) // it was decoded from JSON
	began, mine, theirs := valueOf(m.began[ref]), valueOf(encoded), valueOf(m.now[ref])
	if m.now[ref] == nil {
		return m.began[ref] == nil ||
			!value.Equal(began, mine) && m.arbiter.KeepsMine(confirm.Clash{Subject: ref.String(), Mine: confirm.Shown(mine), Theirs: removed})
	}
	// Each member keeps the spelling that it has, since the order of a schema's properties matters to a model.
	var members, others map[string]jsontext.Value
	_, _ = json.Unmarshal(encoded, &members), json.Unmarshal(m.now[ref], &others) // both are objects
	spelt := map[string]jsontext.Value{}
	for key, member := range value.ObjectOf(m.arbiter.Merge(ref.String(), began, mine, theirs)) {
		spelt[key] = value.Encode(member)
		for _, spelling := range []jsontext.Value{members[key], others[key]} {
			if value.Equal(valueOf(spelling), member) {
				spelt[key] = spelling
			}
		}
	}
	if len(spelt) > 0 {
		encoded, _ = json.Marshal(spelt)
		reflect.ValueOf(it).Elem().SetZero()
		_ = json.Unmarshal(encoded, it) // each member has come from such an item
	}
	return true
}
