package spec

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/value"
)

// This file is the one place that knows what refers to what. Renames, the lists of what uses an item, and the
// warnings about names that match nothing all come from it. An item that names another implements referrer.

// People stands as the section of a reference to a user, by email.
const People = "people"

// A link is a field that names things of one section. For "tools" those are tools, and not adapters' keys.
type link struct {
	field, section string
	// One is set: name, or list, which can hold patterns, or script, which calls tools.
	name, script *string
	list         *[]string
}

type referrer interface{ links() []link }

func one(field, section string, name *string) link {
	return link{field: field, section: section, name: name}
}

func several(field, section string, list *[]string) link {
	return link{field: field, section: section, list: list}
}

func (m *Model) links() []link { return []link{one("fallback", "models", &m.Fallback)} }

func (a *Agent) links() []link {
	links := []link{
		one("model", "models", &a.Model), one("repository", "repositories", &a.Repository),
		several("tools", "tools", &a.Tools), several("dispatch", "agents", &a.Dispatch), several("skills", "skills", &a.Skills),
		several("knowledge", "collections", &a.Knowledge), several("deliver_to", "destinations", &a.DeliverTo),
	}
	if a.Generates != nil {
		links = append(links, one("generates/escalate_to", "models", &a.Generates.EscalateTo))
	}
	for i := range a.Stages {
		links = append(links, several("stages", "agents", (*[]string)(&a.Stages[i])))
	}
	return links
}

func (k *Collection) links() []link {
	return []link{one("embedding_model", "models", &k.EmbeddingModel)}
}

func (d *Destination) links() []link { return []link{several("agents", "agents", &d.Agents)} }

func (s *Schedule) links() []link {
	return []link{one("agent", "agents", &s.Agent), one("playbook", "playbooks", &s.Playbook), one("as", People, &s.As)}
}

func (l link) patterns() []string {
	if l.list != nil {
		return *l.list
	} else if l.script != nil {
		return toolsIn(*l.script)
	} else if *l.name == "" {
		return nil
	}
	return []string{*l.name}
}

func (d *Document) eachLink(visit func(from Ref, l link)) {
	for ref, it := range d.all() {
		if r, ok := it.(referrer); ok {
			for _, l := range r.links() {
				visit(ref, l)
			}
		}
	}
}

// names lists, by section, what a link can name.
func (c *Config) names() map[string][]string {
	names := map[string][]string{}
	for _, ref := range c.Document.Refs() {
		if ref.Section != "tools" && ref != (Ref{"agents", Main}) {
			names[ref.Section] = append(names[ref.Section], ref.Key)
		}
	}
	names["agents"], names["tools"] = append(names["agents"], Main), value.Keys(c.tools)
	return names
}

// A Use is one item's reference to another.
type Use struct {
	By    Ref    `json:"by"`
	Field string `json:"field" doc:"The key under which it is named, or would be if it were not the default."`
}

// Uses lists what refers to an item. A server is used by its adapters, and by whatever uses one of its tools.
func (c *Config) Uses(ref Ref) (uses []Use) {
	add := func(by Ref, field string) {
		if use := (Use{by, field}); by != ref && !slices.Contains(uses, use) {
			uses = append(uses, use)
		}
	}
	var tools []string
	for _, t := range c.Tools {
		if ref == (Ref{"servers", t.Server}) || ref == (Ref{"tools", cmp.Or(t.Shape, t.SourceName())}) {
			if tools = append(tools, t.Name); t.Shape != "" {
				add(Ref{"tools", t.Shape}, "source")
			}
		}
	}
	c.Document.eachLink(func(from Ref, l link) {
		named := func(name string) bool { return matches(l.patterns(), name) }
		switch l.section {
		case "tools":
			if slices.ContainsFunc(tools, named) {
				add(from, l.field)
			}
		case ref.Section:
			if l.names(ref.Key) || l.list != nil && named(ref.Key) {
				add(from, l.field)
			}
		}
	})
	for _, agent := range c.Agents {
		if m, ok := c.Document.Model(agent.Model); ok && ref == (Ref{"models", m.Name}) && len(agent.Stages) == 0 {
			add(Ref{"agents", agent.Name}, "model")
		}
	}
	if ref == (Ref{"agents", Main}) {
		for _, by := range c.Document.startingMain() {
			add(by, "agent")
		}
	}
	if ref.Section == "agents" && c.Agents[0].Dispatch == nil {
		add(Ref{"agents", Main}, "dispatch")
	}
	return uses
}

// startingMain lists the items that name neither an agent nor a playbook to start.
func (d *Document) startingMain() (refs []Ref) {
	d.eachLink(func(from Ref, l link) {
		if l.field == "agent" && *l.name == "" {
			refs = append(refs, from)
		} else if l.field == "playbook" && *l.name != "" {
			refs = slices.DeleteFunc(refs, func(ref Ref) bool { return ref == from })
		}
	})
	return refs
}

// names reports whether a link of one name has this one.
func (l link) names(name string) bool {
	return l.name != nil && (*l.name == name || l.section == People && strings.EqualFold(strings.TrimSpace(*l.name), name))
}

// Requesters gives the email of each user in whose name an item starts tasks.
func (d *Document) Requesters() map[Ref]string {
	emails := map[Ref]string{}
	d.eachLink(func(from Ref, l link) {
		if l.section == People && *l.name != "" {
			emails[from] = strings.ToLower(strings.TrimSpace(*l.name))
		}
	})
	return emails
}

// TenantsNamed lists the tenants that each item names. They are no items, so no rename concerns them.
func (d *Document) TenantsNamed() map[Ref][]string {
	named := map[Ref][]string{}
	for ref, encoded := range d.encoded() {
		for _, name := range append(gjson.GetBytes(encoded, "tenants").Array(), gjson.GetBytes(encoded, "tenant").Array()...) {
			named[ref] = append(named[ref], name.Str)
		}
		if ref.Section == "tenants" {
			named[ref] = []string{ref.Key}
		}
	}
	return named
}

// RunningAs lists the items that start tasks in a user's name.
func (d *Document) RunningAs(email string) (refs []Ref) {
	d.eachLink(func(from Ref, l link) {
		if l.section == People && l.names(email) {
			refs = append(refs, from)
		}
	})
	return refs
}

// Noun is what one item of a section is called.
func Noun(section string) string {
	irregular := map[string]string{"repositories": "repository", "sign_in": "sign-in provider", People: "person"}
	return cmp.Or(irregular[section], strings.TrimSuffix(section, "s"))
}

// Words names an item within a sentence: "the agent support".
func (r Ref) Words() string { return "the " + Noun(r.Section) + " " + r.Key }

func (r Ref) String() string { return r.Section + "/" + r.Key }
