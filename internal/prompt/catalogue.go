package prompt

import (
	"fmt"
	"slices"
	"strings"

	"bridle/internal/identity"
	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// catalogue describes the agent's tools as text. Once a plan is approved it shrinks to an index of
// the tools outside the grant.
func catalogue(r *run.Run, purpose run.Purpose, f run.Facts) string {
	role := f.Role(r)
	var text strings.Builder
	var servers []string
	for _, t := range role.Catalogue {
		if !slices.Contains(servers, t.Server) {
			servers = append(servers, t.Server)
		}
		if !slices.ContainsFunc(r.Grant, func(s plan.Step) bool { return s.Tool == t.Name }) {
			text.WriteString(describe(t, f.Requester, len(r.Plans) == 0))
		}
	}
	heading := "Tools that need approval:\n"
	if text.Len() == 0 {
		heading = ""
		if purpose == run.ToPlan {
			heading = "No tool is available at present.\n"
		}
	}
	for _, server := range servers {
		if notes := f.Pinned[r.Revision].Listings[server].Instructions; notes != "" {
			fmt.Fprintf(&text, "Notes from the server %s: %s\n", server, notes)
		}
	}
	return strings.TrimSpace(heading + text.String())
}

func describe(t *tool.Tool, requester identity.Person, whole bool) string {
	traits := string(t.Effect)
	if t.Outbound {
		traits += ", outbound: hold its address with a limit"
	}
	if !requester.Meets(t.Roles) {
		traits += "; NOT AVAILABLE to this requester, who lacks the role " + strings.Join(t.Roles, " or ")
	}
	if whole {
		return fmt.Sprintf("- %s (%s): %s\n  input: %s\n", t.Name, traits, t.Description, t.Parameters)
	}
	root, _ := t.Input.Field(nil)
	first, _, _ := strings.Cut(t.Description, "\n")
	return fmt.Sprintf("- %s(%s) (%s): %s\n", t.Name, strings.Join(root.Names(), ", "), traits, value.Cut(first, 120))
}

func delegates(role *spec.Role, requester identity.Person) string {
	var lines []string
	for _, d := range run.Delegates(role, requester) {
		lines = append(lines, fmt.Sprintf("- %s: %s", d.Name, d.Description))
	}
	if lines == nil {
		return ""
	}
	return "Agents that you can dispatch. Each has its own tools, and gets its own approval:\n" + strings.Join(lines, "\n")
}
