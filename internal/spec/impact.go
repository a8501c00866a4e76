package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bridle/internal/confirm"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// Impact says who loses or gains what when one configuration takes the place of another, the gravest first.
// What has only been renamed is neither lost nor gained.
func Impact(before, after *Config, renamed []NewNames) []confirm.Consequence {
	i := impact{before: before, after: after, renamed: renamed, agents: map[confirm.Consequence][]string{}}
	for _, was := range before.Agents {
		if now := after.Agent(i.name("agents", was.Name)); now != nil {
			i.agent = now.Name
			i.tools(was, now)
			i.rules(was, now)
			i.resources(was, now)
		}
	}
	return slices.Concat(tenantImpact(&before.Document, &after.Document), i.sentences(), i.newFaults(), i.outside())
}

// newFaults goes by their number after a rename, which rewords those that were there before.
func (i *impact) newFaults() (consequences []confirm.Consequence) {
	old, now, more := i.before.Faults(), i.after.Faults(), map[Ref]int{}
	for _, f := range old {
		more[Ref{f.Section, i.name(f.Section, f.Key)}]--
	}
	for _, f := range now {
		more[f.Ref]++
	}
	for _, f := range now {
		if !slices.Contains(old, f) && (len(i.renamed) == 0 || more[f.Ref] > 0) {
			consequences = append(consequences, confirm.Consequence{Text: f.Sentence()})
		}
	}
	return consequences
}

type impact struct {
	before, after *Config
	renamed       []NewNames
	// agent is the one that is being compared.
	agent string
	// found holds predicates, such as "loses the tool x", and agents holds those of whom each is true.
	found  []confirm.Consequence
	agents map[confirm.Consequence][]string
}

func (i *impact) name(section, old string) string {
	for _, names := range i.renamed {
		old = names.Of(section, old)
	}
	return old
}

func (i *impact) note(grave bool, format string, args ...any) {
	c := confirm.Consequence{Text: fmt.Sprintf(format, args...), Grave: grave}
	if i.agents[c] == nil {
		i.found = append(i.found, c)
	}
	i.agents[c] = append(i.agents[c], i.agent)
}

// noteAll notes things of one kind together, if there are any.
func (i *impact) noteAll(grave bool, verb, noun string, names []string) {
	if len(names) == 1 {
		i.note(grave, "%s the %s %s", verb, noun, names[0])
	} else if len(names) > 1 {
		i.note(grave, "%s %d %ss: %s", verb, len(names), noun, listOfNames(names))
	}
}

func (i *impact) sentences() (all []confirm.Consequence) {
	for _, c := range confirm.GraveFirst(i.found) {
		who := "The agent " + i.agents[c][0]
		if len(i.agents[c]) > 1 {
			who = "Each of the agents " + listOfNames(i.agents[c])
		}
		all = append(all, confirm.Consequence{Text: who + " " + c.Text + ".", Grave: c.Grave})
	}
	return all
}

func (i *impact) tools(was, now *CompiledAgent) {
	var lost, gained, writes []string
	had, hadOver := map[string]*tool.Tool{}, map[string][]*tool.Tool{}
	for _, t := range was.Catalogue {
		name, source := i.name("tools", t.Name), i.name("servers", t.Server)+"/"+t.Source.Name
		if had[name], hadOver[source] = t, append(hadOver[source], t); now.Tool(name) == nil {
			lost = append(lost, t.Name)
		}
	}
	for _, t := range now.Catalogue {
		switch old := had[t.Name]; {
		case old == nil && t.Effect == tool.Write:
			writes = append(writes, t.Name)
		case old == nil:
			gained = append(gained, t.Name)
		case !slices.Contains(hadOver[t.SourceName()], old):
			i.note(true, "calls %s under the name %s, which was that of %s", t.SourceName(), t.Name, old.SourceName())
		}
		if earlier := hadOver[t.SourceName()]; earlier != nil {
			i.safeguards(earlier, t)
		}
	}
	i.noteAll(true, "gains", "write", writes)
	i.noteAll(false, "gains", "tool", gained)
	if len(lost) > 1 && len(now.Catalogue) == 0 {
		i.note(false, "loses all its tools: %s", listOfNames(lost))
	} else {
		i.noteAll(false, "loses", "tool", lost)
	}
}

// safeguards notes what held for every tool that the agent had over a source, and does not hold for t.
func (i *impact) safeguards(earlier []*tool.Tool, t *tool.Tool) {
	always := func(holds func(*tool.Tool) bool) bool {
		return !slices.ContainsFunc(earlier, func(old *tool.Tool) bool { return !holds(old) })
	}
	old := earlier[0]
	for _, argument := range slices.Concat(value.Keys(old.Adapter.Bind), value.Keys(old.Adapter.Fixed), old.Adapter.Hide) {
		was, now := withheld(old, argument), withheld(t, argument)
		if now == "" && always(func(o *tool.Tool) bool { return withheld(o, argument) != "" }) {
			i.note(true, "can itself set %s of %s, which was %s", argument, t.Name, was)
		} else if len(earlier) == 1 && old.Adapter.Bind[argument] != t.Adapter.Bind[argument] {
			i.note(true, "has %s of %s %s, which was %s", argument, t.Name, now, was)
		}
	}
	if t.Effect != tool.Write && always(func(o *tool.Tool) bool { return o.Effect == tool.Write }) {
		i.note(true, "has %s as a %s, which nobody need confirm; it was a write", t.Name, t.Effect)
	}
	if !t.Outbound && t.Effect == tool.Read && always(func(o *tool.Tool) bool { return o.Outbound }) {
		i.note(true, "no longer has the addresses of %s confirmed", t.Name)
	}
	if always(func(o *tool.Tool) bool { return widens(o.Roles, t.Roles) }) {
		i.note(true, "can call %s for people without the role %s", t.Name, strings.Join(old.Roles, " or "))
	}
	if always(func(o *tool.Tool) bool { return i.before.Rule(o.Name).eased(i.after.Rule(t.Name)) }) {
		i.note(true, "can call %s without the approval that it needed from %s", t.Name, i.before.Rule(old.Name).words())
	}
}

// withheld says how an argument is kept from the model, if it is.
func withheld(t *tool.Tool, argument string) string {
	if binding, bound := t.Adapter.Bind[argument]; bound {
		return "bound to " + string(binding)
	} else if _, fixed := t.Adapter.Fixed[argument]; fixed {
		return "fixed"
	} else if slices.Contains(t.Adapter.Hide, argument) {
		return "hidden"
	}
	return ""
}

// widens reports whether a list of roles, of which none means anyone, comes to admit more people.
func widens(was, now []string) bool {
	return len(was) > 0 && (len(now) == 0 || len(value.Without(now, was)) > 0)
}

// eased reports whether something could be approved under now that could not under a.
func (a *Approval) eased(now *Approval) bool {
	now = cmp.Or(now, &Approval{})
	return a != nil && (widens(a.Roles, now.Roles) || max(now.Count, 1) < a.Count || a.NotRequester && !now.NotRequester)
}

func (a *Approval) words() string {
	words := "the role " + strings.Join(a.Roles, " or ")
	if a.Count > 1 {
		words = fmt.Sprint(a.Count, " people with ", words)
	}
	if a.NotRequester {
		words += ", other than the requester"
	}
	return words
}

func (i *impact) rules(was, now *CompiledAgent) {
	if was.Approval.eased(now.Approval) {
		i.note(true, "can work without the approval that it needed from %s", was.Approval.words())
	}
	if widens(was.Roles, now.Roles) {
		i.note(true, "can be used by people without the role %s", strings.Join(was.Roles, " or "))
	}
	for _, effect := range now.Preapproved {
		if !slices.Contains(was.Preapproved, effect) {
			i.note(true, "can make %s calls with no approved plan", effect)
		}
	}
	if was.Scripts != now.Scripts {
		i.note(false, "%s the tool %s", map[bool]string{true: "gains", false: "loses"}[now.Scripts], RunScript)
	}
	if was.RequireSuite != "" && now.RequireSuite != was.RequireSuite {
		i.note(true, "no longer requires the suite %s", was.RequireSuite)
	}
	lost := slices.DeleteFunc(slices.Clone(was.Served()), now.Serves)
	if slices.Contains(lost, EveryTenant) {
		i.note(false, `served every tenant, and now serves only %s. To keep it for all, give it tenants: ["*"]`, strings.Join(now.Served(), ", "))
	} else if len(lost) > 0 {
		i.note(false, "no longer serves %s", strings.Join(lost, ", "))
	}
	if gained := slices.DeleteFunc(slices.Clone(now.Served()), was.Serves); slices.Contains(gained, EveryTenant) {
		i.note(true, "can be used by every tenant")
	} else {
		i.noteAll(true, "can be used by", "tenant", gained)
	}
}

func (i *impact) resources(was, now *CompiledAgent) {
	oldModel, _ := i.before.Document.Model(was.Model)
	if model, ok := i.after.Document.Model(now.Model); !ok && oldModel.Name != "" {
		i.note(false, "loses the model %s, and has no other", oldModel.Name)
	} else if oldModel.Name != "" && model.Name != i.name("models", oldModel.Name) && len(now.Stages) == 0 {
		i.note(false, "moves from the model %s to %s", oldModel.Name, model.Name)
	}
	had, has := i.before.resourcesOf(was), i.after.resourcesOf(now)
	for _, section := range value.Keys(resourceVerbs) {
		for n, name := range had[section] {
			had[section][n] = i.name(section, name)
		}
		lost, gained := value.Without(had[section], has[section]), value.Without(has[section], had[section])
		if section == "agents" && now.Dispatch == nil { // that main can dispatch just the agents that exist is no news
			lost = slices.DeleteFunc(lost, func(name string) bool { return i.after.Agent(name) == nil })
		}
		if section == "agents" || section == "destinations" { // a new one is added in order to be used
			gained = slices.DeleteFunc(gained, func(name string) bool {
				return !slices.ContainsFunc(i.before.Document.Refs(), func(old Ref) bool { return old.Section == section && i.name(section, old.Key) == name })
			})
		}
		verbs := resourceVerbs[section]
		i.noteAll(section == "agents", verbs[0], Noun(section), gained)
		i.noteAll(false, verbs[1], Noun(section), lost)
	}
}

// resourceVerbs gives the words for gaining and for losing an item of each section that resourcesOf lists.
var resourceVerbs = map[string][2]string{
	"skills": {"gains", "loses"}, "collections": {"gains", "loses"},
	"agents": {"can dispatch", "can no longer dispatch"}, "destinations": {"starts delivering to", "stops delivering to"},
}

func (c *Config) resourcesOf(agent *CompiledAgent) map[string][]string {
	all := map[string][]string{"collections": slices.Clone(agent.Knowledge)}
	for _, s := range c.SkillsOf(agent) {
		all["skills"] = append(all["skills"], s.Name)
	}
	for _, delegate := range agent.Delegates {
		all["agents"] = append(all["agents"], delegate.Name)
	}
	for _, to := range c.Document.Destinations {
		if to.Follows(agent) {
			all["destinations"] = append(all["destinations"], to.Name)
		}
	}
	return all
}

func listOfNames(names []string) string { return value.FirstFew(names, 20) }
