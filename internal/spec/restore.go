package spec

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// encoded gives each item as JSON in which equal items are equal.
func (d *Document) encoded() map[Ref]jsontext.Value {
	items := map[Ref]jsontext.Value{}
	for _, s := range d.sections() {
		for _, it := range s.items() {
			items[Ref{s.name, it.Key()}], _ = json.Marshal(it, json.Deterministic(true)) // it was decoded from JSON
		}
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

// Restore returns the change that makes d's items what they were in old: those named, or with nil all.
func (d *Document) Restore(old *Document, only []Ref) (change Change) {
	wanted := map[Ref]bool{}
	for _, edit := range Edits(d, old) {
		if wanted[edit.Ref] = only == nil || slices.Contains(only, edit.Ref); wanted[edit.Ref] && edit.After == nil {
			change.Remove = append(change.Remove, edit.Ref)
		}
	}
	for i, s := range old.sections() {
		for _, it := range s.items() {
			if wanted[Ref{s.name, it.Key()}] {
				change.Put.sections()[i].put(it)
			}
		}
	}
	return change
}
