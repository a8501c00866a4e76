package inboxpage

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/tool"
	"bridle/internal/value"
	"bridle/web/ui"
)

// A stepView is one step of a plan, in the harness's words.
type stepView struct {
	plan.Step
	card  Card
	index int
	// contract is nil if the tool has been withdrawn.
	contract *tool.Tool
}

func (c Card) steps() []stepView {
	steps := make([]stepView, len(c.Plan.Steps))
	for i, step := range c.Plan.Steps {
		steps[i] = stepView{step, c, i, c.tool(step.Tool)}
	}
	return steps
}

// reachesOut reports whether the step can change anything outside, or carry anything there.
func (s stepView) reachesOut() bool { return s.Effect == tool.Write || s.Outbound }

// referredTo reports whether a limit takes its value from the step, whose id a reader then needs.
func (s stepView) referredTo() bool {
	return slices.ContainsFunc(s.card.Plan.Steps, func(other plan.Step) bool {
		return slices.ContainsFunc(other.Limits, func(limit plan.Limit) bool {
			return limit.Rule == plan.FromStep && strings.HasPrefix(plain(value.OfText(string(limit.Value))), s.ID)
		})
	})
}

func (s stepView) field(name string) string { return fmt.Sprintf("step.%d.%s", s.index, name) }

func (s stepView) calls() string {
	words := "any number of calls"
	if s.MaxCalls > 0 {
		words = "at most " + plan.Count(s.MaxCalls, "call")
	}
	if s.Required {
		words += " · required"
	}
	return words
}

// An argumentView is what a step says about one argument.
type argumentView struct {
	name       string
	conditions []string
	origins    []origin
	open       bool
	// rules are those that can narrow it further, the likeliest first.
	rules []plan.Rule
}

// arguments lists the limited arguments, and then the open ones.
func (s stepView) arguments() (all []argumentView) {
	for _, limit := range s.Limits {
		i := slices.IndexFunc(all, func(a argumentView) bool { return a.name == limit.Arg })
		if i < 0 {
			i, all = len(all), append(all, argumentView{name: limit.Arg, rules: s.rulesFor(limit.Arg)})
		}
		all[i].conditions = append(all[i].conditions, condition(limit))
		if limit.Rule == plan.Equals {
			all[i].origins, all[i].rules = s.card.origins(value.OfText(string(limit.Value))), nil
		}
	}
	if s.contract == nil {
		return all
	}
	required, optional := s.Open(s.contract)
	for _, name := range required {
		all = append(all, argumentView{name: name, open: true, conditions: []string{"left open"}, rules: s.rulesFor(name)})
	}
	for _, name := range optional {
		all = append(all, argumentView{name: name, open: true, conditions: []string{"left open, optional"}, rules: s.rulesFor(name)})
	}
	return all
}

// condition words a limit, with a fixed text of several lines set out as lines.
func condition(limit plan.Limit) string {
	if text, _ := value.OfText(string(limit.Value)).(string); limit.Rule == plan.Equals && strings.Contains(text, "\n") {
		return "exactly these lines:\n“" + text + "”"
	}
	return limit.Condition()
}

func (s stepView) rulesFor(argument string) []plan.Rule {
	if s.contract == nil {
		return nil
	}
	field, _ := s.contract.Input.Field(value.ParsePath(argument))
	switch {
	case field.Admits("string"):
		return []plan.Rule{plan.Equals, plan.OneOf, plan.Under}
	case field.Admits("number", "integer"):
		return []plan.Rule{plan.AtMost, plan.AtLeast, plan.Equals, plan.OneOf}
	}
	return []plan.Rule{plan.Equals, plan.OneOf}
}

var ruleWords = map[plan.Rule]string{
	plan.Equals: "exactly", plan.OneOf: "one of (one a line)", plan.AtMost: "at most", plan.AtLeast: "at least", plan.Under: "at or below",
}

// bound lists the arguments that the harness fills in, with their values for this requester. One that has none is unmarked.
func (s stepView) bound() (facts []fact) {
	if s.contract == nil || s.card.State != run.Undecided {
		return nil
	}
	t := s.card.Run.Task()
	for _, name := range slices.Sorted(maps.Keys(s.contract.Adapter.Bind)) {
		v, ok := s.contract.Adapter.Bind[name].Resolve(tool.Asker{User: s.card.Facts.Requester, Task: t.ID, Metadata: t.Metadata})
		facts = append(facts, fact{name: name, text: plain(v), marked: ok})
	}
	for _, name := range slices.Sorted(maps.Keys(s.contract.Adapter.Fixed)) {
		facts = append(facts, fact{name: name, text: plain(s.contract.Adapter.Fixed[name]), marked: true})
	}
	for _, name := range slices.Sorted(maps.Keys(s.contract.Adapter.Defaults)) {
		facts = append(facts, fact{name: s.contract.Adapter.ShownName(name) + ", if left out", text: plain(s.contract.Adapter.Defaults[name]), marked: true})
	}
	return facts
}

// obstacle says why the step's calls would be refused even if it were approved.
func (s stepView) obstacle() string {
	if s.card.State != run.Undecided {
		return ""
	}
	for _, binding := range s.bound() {
		if !binding.marked {
			return fmt.Sprintf("The requester has no value for %s, so this call will be refused even if you approve.", binding.name)
		}
	}
	return s.card.obstacle(s.Tool)
}

func (c Card) obstacle(toolName string) string {
	pinned, live := c.tool(toolName), c.Facts.Live.Role(c.Run.Agent).Tool(toolName)
	if c.Facts.Requester.Disabled {
		return "The requester's account is disabled, so nothing will be sent even if you approve."
	} else if pinned == nil || live == nil {
		return "An admin has withdrawn this tool, so the call will be refused even if you approve."
	}
	for _, roles := range [][]string{pinned.Roles, live.Roles} {
		if !c.Facts.Requester.Meets(roles) {
			return fmt.Sprintf("%s does not hold the role %s, so this call will be refused even if you approve.", c.Facts.Requester.Ref().Name, strings.Join(roles, " or "))
		}
	}
	return ""
}

func (s stepView) asksAgain() bool {
	return s.contract != nil && s.reachesOut() && s.AsksAgain(s.contract)
}

// promise says whether approving the step is the last word on its calls.
func (s stepView) promise() (ui.Tone, string) {
	if s.contract == nil || !s.reachesOut() {
		return "", ""
	} else if s.asksAgain() {
		return "", "Each call will be shown for confirmation before it is sent."
	}
	words := "Calls within these limits are sent without another question"
	if _, optional := s.Open(s.contract); len(optional) > 0 && s.Effect == tool.Write {
		words += ", unless the model adds " + strings.Join(optional, " or ")
	}
	return ui.Warn, words + "."
}

// grantedStep returns the step that a write falls under.
func (c Card) grantedStep() stepView {
	step, _ := c.Run.Grant.Step(c.Step)
	return stepView{Step: step, card: c, contract: c.tool(c.Tool)}
}

// mayWaive reports whether the write's step has calls left that a waiver would cover.
func (c Card) mayWaive() bool {
	step := c.grantedStep()
	return !step.Waived && !c.Waive && (step.MaxCalls == 0 || step.MaxCalls-c.Run.Used(c.Step) > 1)
}

// A leaf is one value of a call, as it is sent.
type leaf struct {
	name, text string
	origins    []origin
}

// mostLeaves bounds the values that get a row each. A larger call is shown as JSON.
const mostLeaves = 100

// leaves returns every value on the wire, or reports that there are too many.
func (c Card) leaves() (all []leaf, ok bool) {
	var names []string
	var values []value.Value
	var walk func(name string, v value.Value)
	walk = func(name string, v value.Value) {
		if object, _ := v.(value.Object); len(object) > 0 {
			for _, key := range slices.Sorted(maps.Keys(object)) {
				walk(strings.TrimPrefix(name+" › "+key, " › "), object[key])
			}
		} else if array, _ := v.(value.Array); len(array) > 0 {
			for i, element := range array {
				walk(fmt.Sprint(name, " › ", i+1), element)
			}
		} else if name != "" {
			names, values = append(names, name), append(values, v)
		}
	}
	if walk("", value.OfText(string(c.Wire))); len(values) > mostLeaves {
		return nil, false
	}
	given := value.OfText(string(c.Arguments))
	for i, v := range values {
		argument, _, _ := strings.Cut(names[i], " › ")
		all = append(all, leaf{names[i], plain(v), c.wireOrigins(argument, v, given)})
	}
	return all, true
}

// wireOrigins tells what the harness set from what the model gave, which an adapter may have reshaped.
func (c Card) wireOrigins(argument string, v, given value.Value) []origin {
	var adapter tool.Adapter
	if t := c.tool(c.Tool); t != nil {
		adapter = t.Adapter
	}
	_, fixed := adapter.Fixed[argument]
	switch filled := fixed || adapter.Bind[argument] != ""; {
	case !filled && value.Contains(given, v):
		return c.origins(v)
	case !filled && adapter.Arguments != nil:
		return []origin{{words: "Made from the model's arguments"}}
	}
	return []origin{{words: "Set by Bridle", tone: ui.Info}}
}
