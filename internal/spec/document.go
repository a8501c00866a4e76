// Package spec holds the configuration's types and its one validator. Forms, YAML and the API all
// end in Apply.
package spec

import (
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/fault"
	"bridle/internal/value"
)

// A Document is configuration as an operator writes it: a whole, or a part to apply.
type Document struct {
	Models       []Model       `json:"models,omitempty"`
	Servers      []Server      `json:"servers,omitempty"`
	Tools        []Tool        `json:"tools,omitempty"`
	Agents       []Agent       `json:"agents,omitempty"`
	Playbooks    []Playbook    `json:"playbooks,omitempty"`
	Skills       []Skill       `json:"skills,omitempty"`
	Repositories []Repository  `json:"repositories,omitempty"`
	Collections  []Collection  `json:"collections,omitempty"`
	Destinations []Destination `json:"destinations,omitempty"`
	Schedules    []Schedule    `json:"schedules,omitempty"`
	Triggers     []Trigger     `json:"triggers,omitempty"`
	Channels     []Channel     `json:"channels,omitempty"`
	Tenants      []Tenant      `json:"tenants,omitempty"`
	SignIn       []SignIn      `json:"sign_in,omitempty"`
}

func (d *Document) sections() []section {
	return []section{
		listOf("models", &d.Models),
		listOf("servers", &d.Servers),
		listOf("tools", &d.Tools),
		listOf("agents", &d.Agents),
		listOf("playbooks", &d.Playbooks),
		listOf("skills", &d.Skills),
		listOf("repositories", &d.Repositories),
		listOf("collections", &d.Collections),
		listOf("destinations", &d.Destinations),
		listOf("schedules", &d.Schedules),
		listOf("triggers", &d.Triggers),
		listOf("channels", &d.Channels),
		listOf("tenants", &d.Tenants),
		listOf("sign_in", &d.SignIn),
	}
}

// A Snapshot is all that one revision holds. Its secrets are only markers.
type Snapshot struct {
	// Format is absent from the snapshots of format 1.
	Format   int      `json:"format,omitzero"`
	Document Document `json:"document"`
	// Listings holds, by server, the definitions that an admin has accepted.
	Listings map[string]Listing `json:"listings,omitempty"`
}

const snapshotFormat = 2

// Upgraded returns a stored snapshot in today's terms. In format 1, an agent that named no tenant served all.
func (s Snapshot) Upgraded() Snapshot {
	if s.Format == 0 {
		s.Document = s.Document.Clone()
		for i, agent := range s.Document.Agents {
			if len(agent.Tenants) == 0 && agent.Name != Main {
				s.Document.Agents[i].Tenants = []string{EveryTenant}
			}
		}
	}
	s.Format = snapshotFormat
	return s
}

// A Listing is what a server says of itself and its tools.
type Listing struct {
	Instructions string           `json:"instructions,omitempty"`
	Tools        []jsontext.Value `json:"tools"`
	Pinned       Pinned           `json:"pinned,omitzero"`
	// Offered is what the server says now, while that differs from what has been accepted.
	Offered *Listing `json:"offered,omitzero"`
}

// An item is one named entry of a section.
type item interface {
	// Key is the name under which the item is replaced or removed.
	Key() string
	check(c checker)
}

// An itemPointer is the pointer to an element of one of a Document's lists, by which that can be changed in place.
type itemPointer[T any] interface {
	*T
	item
}

// A section is one of a Document's lists, whatever its items' type.
type section struct {
	name   string
	items  func() []item
	index  func(key string) int
	put    func(item)
	remove func(i int)
}

func listOf[T any, P itemPointer[T]](name string, list *[]T) section {
	return section{
		name: name,
		items: func() []item {
			items := make([]item, len(*list))
			for i := range *list {
				items[i] = P(&(*list)[i])
			}
			return items
		},
		index: func(key string) int { return index[T, P](*list, key) },
		put: func(it item) {
			added := *it.(P) //nolint:forcetypeassert // it comes from the same section of another document
			if i := index[T, P](*list, it.Key()); i >= 0 {
				(*list)[i] = added
			} else {
				*list = append(*list, added)
			}
		},
		remove: func(i int) { *list = slices.Delete(*list, i, i+1) },
	}
}

func index[T any, P itemPointer[T]](list []T, key string) int {
	for i := range list {
		if P(&list[i]).Key() == key {
			return i
		}
	}
	return -1
}

// Find returns the item of a Document's list that has the key.
func Find[T any, P itemPointer[T]](list []T, key string) (found T, ok bool) {
	if i := index[T, P](list, key); i >= 0 {
		return list[i], true
	}
	return found, false
}

// Clone returns a copy that shares nothing with d.
func (d *Document) Clone() Document {
	var clone Document
	encoded, err := json.Marshal(d, jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = json.Unmarshal(encoded, &clone)
	}
	if err != nil {
		panic(fmt.Sprint("a document does not survive JSON: ", err))
	}
	return clone
}

// A Ref names one item: its section, such as "agents", and its key.
type Ref struct {
	Section string `json:"section"`
	Key     string `json:"key"`
}

// all yields the document's items, section by section.
func (d *Document) all() iter.Seq2[Ref, item] {
	return func(yield func(Ref, item) bool) {
		for _, s := range d.sections() {
			for _, it := range s.items() {
				if !yield(Ref{s.name, it.Key()}, it) {
					return
				}
			}
		}
	}
}

// Refs lists the document's items.
func (d *Document) Refs() (refs []Ref) {
	for ref := range d.all() {
		refs = append(refs, ref)
	}
	return refs
}

// locate returns an item's section and its place there, which is -1 if there is no such item.
func (d *Document) locate(ref Ref) (section, int) {
	for _, s := range d.sections() {
		if s.name == ref.Section {
			return s, s.index(ref.Key)
		}
	}
	return section{}, -1
}

// item finds an item, or returns nil.
func (d *Document) item(ref Ref) item {
	if s, i := d.locate(ref); i >= 0 {
		return s.items()[i]
	}
	return nil
}

func (d *Document) has(ref Ref) bool {
	_, i := d.locate(ref)
	return i >= 0
}

// Item returns one item as plain JSON values, for a form to edit.
func (d *Document) Item(ref Ref) (value.Object, bool) {
	it := d.item(ref)
	if it == nil {
		return nil, false
	}
	encoded, _ := json.Marshal(it) // it was decoded from JSON
	object, err := value.ParseObject(encoded)
	return object, err == nil
}

// put creates or replaces each of a part's items, but for some.
func (d *Document) put(part *Document, except []Ref) {
	for ref, it := range part.all() {
		if !slices.Contains(except, ref) {
			s, _ := d.locate(ref)
			s.put(it)
		}
	}
}

// Remove takes one item out.
func (d *Document) Remove(ref Ref) error {
	s, i := d.locate(ref)
	if i < 0 {
		return fault.NotFound("item in the configuration")
	}
	s.remove(i)
	return nil
}
