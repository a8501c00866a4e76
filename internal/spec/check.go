package spec

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"bridle/internal/yamldoc"
)

type validation struct {
	// config is the whole configuration as it would be; put is the part being applied.
	config   *Config
	put      *Document
	problems []yamldoc.Problem
	// broken holds the items that have a problem, and are no part of the change.
	broken []Ref
}

// A checker reports the problems of one item.
type checker struct {
	*validation
	ref Ref
	// position is the item's place in the applied part, or -1 for an item that was already there.
	position int
}

func (v *validation) checkerOf(ref Ref) checker {
	_, position := v.put.locate(ref)
	return checker{v, ref, position}
}

func (v *validation) checkDuplicates() {
	for _, s := range v.put.sections() {
		seen := map[string]bool{}
		for i, it := range s.items() {
			if seen[it.Key()] && it.Key() != "" {
				checker{v, Ref{s.name, it.Key()}, i}.fail("name", "%q is named twice", it.Key())
			}
			seen[it.Key()] = true
		}
	}
}

// applied reports whether the item is part of this change, rather than already there.
func (c checker) applied() bool { return c.position >= 0 }

// fail reports a problem with a field, given as "budget/steps".
func (c checker) fail(field, format string, args ...any) {
	problem := yamldoc.Problem{Message: fmt.Sprintf(format, args...)}
	if c.applied() {
		problem.Field = jsontext.Pointer(fmt.Sprintf("/%s/%d/%s", c.ref.Section, c.position, field))
	} else {
		problem.Message = fmt.Sprintf("%q in %s would break (%s): %s", c.ref.Key, c.ref.Section, field, problem.Message)
		c.broken = append(c.broken, c.ref)
	}
	c.problems = append(c.problems, problem)
}

// need reports a problem unless ok.
func (c checker) need(ok bool, field, format string, args ...any) {
	if !ok {
		c.fail(field, format, args...)
	}
}

// reference checks that a field names an item of a section.
func (c checker) reference(field, section, name string) {
	c.need(c.config.Document.has(Ref{section, name}), field, "there is no %s named %q", Noun(section), name)
}

func (c checker) optionalReference(field, section, name string) {
	if name != "" {
		c.reference(field, section, name)
	}
}

var itemName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}$`)

func (c checker) name(name string) {
	c.need(itemName.MatchString(name), "name", "give a name of up to 64 letters, digits and _ . : -, starting with a letter or digit")
}

func (c checker) webAddress(field, address string) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		c.fail(field, "give an address that starts with http:// or https://")
	} else if u.User != nil {
		c.fail(field, "an address is stored and shown in the clear, so it cannot hold a user or password")
	}
}

// credentials checks those of a server, or of a tool that has its own.
func (c checker) credentials(headers, env map[string]Secret) {
	for name, content := range headers {
		c.need(httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(string(content)), "headers/"+name, "this cannot be sent as a header")
	}
	for name, content := range env {
		c.need(name != "" && !strings.ContainsAny(name, "=\x00") && !strings.Contains(string(content), "\x00"), "env/"+name, "this cannot be an environment variable")
	}
}
