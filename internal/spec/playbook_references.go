package spec

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"bridle/internal/tool"
)

// toolInScript matches tools.NAME and tools["NAME"]. What a script works out as it runs cannot be known.
var toolInScript = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(^|[^\w$.])tools(?:\.([A-Za-z_]\w*)|\[\s*["'` + "`" + `]([\w-]+)["'` + "`" + `]\s*\])`)
})

func toolsIn(script string) (names []string) {
	for _, found := range toolInScript().FindAllStringSubmatch(script, -1) {
		if name := found[2] + found[3]; !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// inScript writes tools' new names into a script.
func (n NewNames) inScript(script string) string {
	return toolInScript().ReplaceAllStringFunc(script, func(call string) string {
		found := toolInScript().FindStringSubmatch(call)
		switch name := n[Ref{"tools", found[2] + found[3]}]; {
		case name == "":
			return call
		case strings.ContainsAny(name, "-.:") || name[0] <= '9':
			return found[1] + "tools[" + strconv.Quote(name) + "]"
		default:
			return found[1] + "tools." + name
		}
	})
}

// playbookFaults finds the steps whose tools exist, and are not their agent's.
func (c *Config) playbookFaults() (faults []Fault) {
	for _, p := range c.Document.Playbooks {
		for _, step := range p.Steps {
			fault := Fault{Ref{"playbooks", p.Name}, "cannot run, because the agent " + p.Agent + " lacks its tool " + step.Tool}
			if t := c.Tool(step.Tool); t != nil && t.Usable() && c.Agent(p.Agent).Tool(step.Tool) == nil && !slices.Contains(faults, fault) {
				faults = append(faults, fault)
			}
		}
	}
	return faults
}

// playbook notes new writes, and a script that goes on holding the old name of a tool, as in const {old} = tools.
func (i *impact) playbook(n *notes, ref Ref, was, now *Playbook) {
	var had []string
	for _, step := range was.Steps {
		had = append(had, i.name("tools", step.Tool))
	}
	for _, step := range now.Steps {
		if t := i.after.Tool(step.Tool); t != nil && t.Effect == tool.Write && !slices.Contains(had, step.Tool) {
			had = append(had, step.Tool)
			n.add(true, ref, "gains the write %s", step.Tool)
		}
	}
	for _, t := range i.before.Tools {
		if name := i.name("tools", t.Name); name != t.Name && regexp.MustCompile(`\b`+regexp.QuoteMeta(t.Name)+`\b`).MatchString(now.Script) {
			n.add(false, ref, "still has the word %s in its script. If that means the tool, change it to %s", t.Name, name)
		}
	}
}

// SameStarter reports whether both revisions have the item behind an origin such as "schedule:nightly". A person's origin is empty.
func (c *Config) SameStarter(other *Config, origin string) bool {
	kind, name, _ := strings.Cut(origin, ":")
	starter := Ref{kind + "s", name}
	return origin == "" || c.Document.has(starter) && other.Document.has(starter)
}
