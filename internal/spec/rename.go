package spec

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"bridle/internal/fault"
	"bridle/internal/tool"
)

// A Rename gives an item another key, and takes along all that refers to it. For a tool with no adapter, the key is its source.
type Rename struct {
	Ref
	To string `json:"to"`
}

// Inverse takes the rename back.
func (r Rename) Inverse() Rename { return Rename{Ref{r.Section, r.To}, r.Key} }

// NewNames gives, for each thing that one Rename renames, its new name. Tools are there under the names that agents know.
type NewNames map[Ref]string

// Of returns the name that a thing has afterwards. A pattern for all of a renamed server's tools follows too.
func (n NewNames) Of(section, name string) string { return cmp.Or(n[Ref{section, name}], name) }

// Renamed returns the snapshot and its secrets after the renames, with the new names of each.
func (s Snapshot) Renamed(renames []Rename, secrets Secrets, builtins []tool.Tool) (_ Snapshot, _ Secrets, all []NewNames, err error) {
	for _, r := range renames {
		before := Compile(0, s, builtins)
		if err := before.mayRename(r); err != nil {
			return s, secrets, nil, err
		}
		s = Snapshot{Format: s.Format, Document: s.Document.Clone(), Listings: maps.Clone(s.Listings)}
		keys := s.rekey(r)
		names := before.newNames(r, keys, Compile(0, s, builtins))
		s.Document.follow(before, names)
		secrets, all = secrets.rekeyed(keys), append(all, names)
	}
	return s, secrets, all, nil
}

func (c *Config) mayRename(r Rename) error {
	skill, _ := Find(c.Document.Skills, r.Key)
	switch to := (Ref{r.Section, r.To}); {
	case r.Section == People:
		return nil
	case r.Section == "agents" && (r.Key == Main || r.To == Main):
		return fault.Conflict("The name %s belongs to the agent that takes a task unless another is named. It cannot be given or taken away.", Main)
	case !c.Document.has(r.Ref) && (r.Section != "tools" || c.sources[r.Key] == nil):
		return fault.Conflict("There is no %s named %q. Someone may have renamed or removed it meanwhile.", Noun(r.Section), r.Key)
	case r.To == "":
		return fault.Invalid("Give the new name.")
	case c.Document.has(to):
		return to.Taken()
	case r.Section == "skills" && skill.Bundle != "":
		return fault.Conflict("An installed skill has the name that its files give it. Change it there, and install it again.")
	}
	return nil
}

// Taken refuses a name that an item has.
func (r Ref) Taken() error {
	return fault.Conflict("The name %q is taken. Choose another, or edit that %s.", r.Key, Noun(r.Section))
}

// rekey renames the item itself, and returns the new keys of all the items whose keys that changes.
func (s *Snapshot) rekey(r Rename) NewNames {
	d, keys := &s.Document, NewNames{r.Ref: r.To}
	if _, shaped := Find(d.Tools, r.Key); r.Section == "tools" && !shaped {
		d.Tools = append(d.Tools, Tool{Source: r.Key})
	}
	if it := d.item(r.Ref); it != nil {
		reflect.ValueOf(it).Elem().FieldByName("Name").SetString(r.To)
	}
	for i := range d.Tools {
		t := &d.Tools[i]
		if t.Name == t.Source {
			t.Name = ""
		} else if key := t.Key(); r.Ref == (Ref{"servers", t.server()}) {
			t.Source = r.To + strings.TrimPrefix(t.Source, r.Key)
			keys[Ref{"tools", key}] = t.Key()
		}
	}
	if listing, listed := s.Listings[r.Key]; listed && r.Section == "servers" {
		s.Listings[r.To] = listing
		delete(s.Listings, r.Key)
	}
	return keys
}

// newNames pairs each tool with what it has become.
func (c *Config) newNames(r Rename, keys NewNames, after *Config) NewNames {
	names, byKey := NewNames{}, map[string]string{}
	if r.Section != "tools" {
		names[r.Ref] = r.To
	}
	for _, t := range after.Tools {
		byKey[cmp.Or(t.Shape, t.SourceName())] = t.Name
	}
	for _, t := range c.Tools {
		key := keys.Of("tools", cmp.Or(t.Shape, keys.Of("servers", t.Server)+"/"+t.Source.Name))
		if name := byKey[key]; name != "" && name != t.Name {
			names[Ref{"tools", t.Name}] = name
		}
	}
	if r.Section == "servers" {
		names[Ref{"tools", r.Key + "_*"}] = r.To + "_*"
		c.Document.eachLink(func(_ Ref, l link) {
			for _, pattern := range l.patterns() {
				if rest, ok := strings.CutPrefix(pattern, r.Key+"_"); ok && l.section == "tools" && c.standsForToolsOf(r.Key, pattern) {
					names[Ref{"tools", pattern}] = r.To + "_" + rest
				}
			}
		})
	}
	return names
}

// standsForToolsOf is for what starts with a server's name and is no tool's: a pattern, or a tool that the server has yet to list.
func (c *Config) standsForToolsOf(server, pattern string) bool {
	return c.tools[pattern] == nil && (c.unlisted(server) || slices.ContainsFunc(c.Tools, func(t *tool.Tool) bool {
		return t.Server == server && matches([]string{pattern}, t.Name)
	}))
}

// follow makes every link stand for the same things as before.
func (d *Document) follow(before *Config, names NewNames) {
	known := before.names()
	d.eachLink(func(_ Ref, l link) {
		if l.list != nil {
			*l.list = names.followed(l.section, *l.list, known[l.section])
			return
		} else if l.script != nil {
			*l.script = names.inScript(*l.script)
			return
		}
		for ref, name := range names {
			if ref.Section == l.section && l.names(ref.Key) {
				*l.name = name
				break
			}
		}
	})
	was, _ := before.Document.Model("")
	if now, _ := d.Model(""); now.Name != names.Of("models", was.Name) {
		d.nameModel(names.Of("models", was.Name))
	}
}

// followed keeps a pattern that still matches something, and adds by name what the patterns no longer match.
func (n NewNames) followed(section string, patterns, known []string) []string {
	var kept []string
	for _, name := range known {
		if matches(patterns, name) {
			kept = append(kept, n.Of(section, name))
		}
	}
	list := patterns[:0:0] // an empty list stays one, and so does none
	for _, pattern := range patterns {
		renamed := n.Of(section, pattern)
		if !matchesAny(pattern, known) || matchesAny(renamed, kept) {
			list = append(list, renamed)
		}
	}
	for _, name := range kept {
		if !matches(list, name) {
			list = append(list, name)
		}
	}
	return list
}

func matchesAny(pattern string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return matches([]string{pattern}, name) })
}

// nameModel writes a model into the agents that name none, main included.
func (d *Document) nameModel(name string) {
	if _, configured := Find(d.Agents, Main); !configured {
		d.Agents = append(d.Agents, Compile(0, Snapshot{}, nil).Agent(Main).Agent)
	}
	for i := range d.Agents {
		d.Agents[i].Model = cmp.Or(d.Agents[i].Model, name)
	}
}

func (s Secrets) rekeyed(keys NewNames) Secrets {
	moved := Secrets{}
	for id, content := range s {
		parts := strings.SplitN(id, "\n", 3)
		parts[1] = keys.Of(parts[0], parts[1])
		moved[strings.Join(parts, "\n")] = content
	}
	return moved
}
