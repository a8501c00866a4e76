package spec

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// encoded gives each item as JSON in which equal items are equal.
func (d *Document) encoded() map[Ref]jsontext.Value {
	items := map[Ref]jsontext.Value{}
	for ref, it := range d.all() {
		items[ref], _ = json.Marshal(it, json.Deterministic(true)) // it was decoded from JSON
	}
	return items
}

// An Edit is what became of one item. Before is nil if it was added, and After if it was removed.
type Edit struct {
	Ref
	Before, After jsontext.Value
}

// Edits lists the items in which two documents differ.
func Edits(before, after *Document) (edits []Edit) {
	old, now := before.encoded(), after.encoded()
	for _, ref := range before.Refs() {
		if now[ref] == nil {
			edits = append(edits, Edit{ref, old[ref], nil})
		}
	}
	for _, ref := range after.Refs() {
		if !bytes.Equal(old[ref], now[ref]) {
			edits = append(edits, Edit{ref, old[ref], now[ref]})
		}
	}
	return edits
}

// Kind says in a word what became of the item.
func (e Edit) Kind() string {
	if e.Before == nil {
		return "added"
	} else if e.After == nil {
		return "removed"
	}
	return "changed"
}

// Since is what some revisions in a row did that their snapshots do not show.
type Since struct {
	Renames []Rename
	// ChangedSecrets holds the ids of those whose values changed, and FormerSecrets what is still known of them as they were.
	ChangedSecrets []string
	FormerSecrets  Secrets
}

// Restore returns the change that makes s what old was, secrets included.
func (s Snapshot) Restore(old Snapshot, since Since) Change {
	change, wanted := Change{Listings: map[string]Listing{}}, old.Document.Clone()
	wanted.rewriteSecrets(func(id string, secret Secret) Secret {
		if secret != Stored || !slices.Contains(since.ChangedSecrets, id) {
			return secret
		} else if since.FormerSecrets[id] == "" {
			change.Unknown = append(change.Unknown, SecretName(id))
		}
		return cmp.Or(Secret(since.FormerSecrets[id]), Stored)
	})
	for _, edit := range Edits(&s.Document, &wanted) {
		if edit.After == nil {
			change.Remove = append(change.Remove, edit.Ref)
		} else {
			section, _ := change.Put.locate(edit.Ref)
			section.put(wanted.item(edit.Ref))
		}
	}
	// A server that comes back has the tools that were accepted then, and what it has changed since waits for an admin.
	for _, server := range change.Put.Servers {
		now, _ := Find(s.Document.Servers, server.Name)
		if listing, listed := old.Listings[server.Name]; listed && now.Address() != server.Address() {
			change.Listings[server.Name] = listing
		}
	}
	return change
}
