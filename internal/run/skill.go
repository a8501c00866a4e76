package run

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/skill"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// SkillLoaded records how a skill was resolved. Loading runs nothing and grants nothing.
type SkillLoaded struct {
	Name string `json:"name"`
	// Call is the model's call. There is none when the run began with the skill.
	Call          int                  `json:"call,omitzero"`
	Source        string               `json:"source,omitempty"`
	Version       string               `json:"version,omitempty"`
	Base          string               `json:"base,omitempty"`
	Substitutions []skill.Substitution `json:"substitutions,omitempty"`
	// Commands are its inline ones, which join the run's next plan.
	Commands []string `json:"commands,omitempty"`
}

func (e *SkillLoaded) apply(_ *Task, r *Run) { r.skills = append(r.skills, e) }

func (r *Run) hasLoaded(name string) bool {
	return slices.ContainsFunc(r.skills, func(loaded *SkillLoaded) bool { return loaded.Name == name })
}

func (r *Run) renderSkill(s spec.Skill, arguments string, call int) (loaded Record, text string) {
	item := s.Item()
	rendering := item.Render(arguments)
	return r.record(&SkillLoaded{
		Name: s.Name, Call: call, Source: s.Source, Version: s.Bundle, Base: item.Base(),
		Substitutions: rendering.Substitutions, Commands: rendering.Commands,
	}), rendering.Text
}

// Invoked returns the skill that the requester started by typing /name, with its arguments. Only the
// requester's own words count, so a model cannot start a skill through a brief that it writes.
func (r *Run) Invoked(agent *spec.CompiledAgent, f Facts) (s spec.Skill, arguments string, ok bool) {
	name, ok := strings.CutPrefix(r.Root().Brief, "/")
	if !ok {
		return s, "", false
	}
	if end := strings.IndexFunc(name, unicode.IsSpace); end >= 0 {
		name, arguments = name[:end], strings.TrimSpace(name[end:])
	}
	s, ok = spec.FindSkill(f.Pinned[r.Revision].SkillsOf(agent), name)
	return s, arguments, ok && (s.Item() == nil || s.Item().UserInvocable)
}

func notInstalled(s spec.Skill) string {
	return fmt.Sprintf("The files of the skill %s are not in this installation. An admin must install it again.", s.Name)
}

// startSkill loads the skill that the brief names as /name, before the first model request.
func (r *Run) startSkill(f Facts) Action {
	if r.last != nil || len(r.skills) > 0 {
		return nil
	}
	s, arguments, ok := r.Invoked(f.Agent(r), f)
	if !ok {
		return nil
	} else if s.Item() == nil {
		return r.stop(FailedRun, fault.Skill, notInstalled(s))
	}
	if delegate := r.delegateFor(s, f); delegate != "" && s.Item().Fork {
		text := fmt.Sprintf("The requester started the skill %s, which is for the agent %s. Call load_skill with its name and their arguments.", s.Name, delegate)
		return Append{r.record(&SkillLoaded{Name: s.Name, Source: s.Source, Version: s.Bundle}), r.record(&TextAdded{Source: FromSkill, Text: text})}
	}
	loaded, text := r.renderSkill(s, arguments, 0)
	return Append{loaded, r.record(&TextAdded{Source: FromSkill, Text: "The requester started the skill " + s.Name + ". Follow it.\n\n" + text})}
}

func hasSkills(_ *Run, agent *spec.CompiledAgent) bool { return len(agent.Skills) > 0 }

var loadSkill = &control{
	Offer: Offer{"load_skill", "Read a skill's instructions, or one of its files. It runs nothing.",
		jsontext.Value(`{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"string","description":"What the skill should work on."},` +
			`"file":{"type":"string","description":"A path from the skill's folder, to read in place of its instructions."}},"required":["name"]}`)},
	planning: hasSkills, acting: hasSkills, shares: true,
	handle: func(c *Call, f Facts) (Append, error) {
		var args struct {
			Name      string `json:"name"`
			Arguments string `json:"arguments"`
			File      string `json:"file"`
		}
		if err := json.Unmarshal(c.Args(), &args); err != nil {
			return nil, errors.New("give name, and any arguments or file, as texts")
		}
		r := c.Run
		s, ok := spec.FindSkill(f.Pinned[r.Revision].SkillsOf(f.Agent(r)), strings.TrimPrefix(args.Name, "/"))
		switch {
		case !ok:
			return nil, fmt.Errorf("you have no skill %.80q", args.Name)
		case s.Item() == nil:
			return Append{c.refuse(fault.Skill, "SKILL_MISSING: "+notInstalled(s))}, nil
		case !s.Item().ModelInvocable && !r.hasLoaded(s.Name) && s.Name != r.Agent:
			return Append{c.refuse(fault.Skill, fmt.Sprintf("NOT_FOR_MODELS: only a person can start this skill, by sending /%s.", s.Name))}, nil
		case args.File != "":
			return Append{c.readSkillFile(s.Item(), args.File)}, nil
		}
		if s.Item().Fork && r.depth() < maxDepth && (r.delegateFor(s, f) != "" || !r.hasLoaded(s.Name)) {
			return c.fork(s, args.Arguments, f), nil
		}
		loaded, text := r.renderSkill(s, args.Arguments, c.N)
		return Append{loaded, c.answer(text)}, nil
	},
}

// delegateFor returns the agent that a skill names, if the run could dispatch it now. One that is still
// planning could not, since that agent may hold a standing grant.
func (r *Run) delegateFor(s spec.Skill, f Facts) string {
	agent, item := f.Agent(r), s.Item()
	for _, delegate := range Delegates(agent, f.Requester) {
		if named := delegate.Name == item.Agent || delegate.Name == item.Plugin+":"+item.Agent; named && delegate.Name != r.Agent && r.purpose(agent) == ToAct {
			return delegate.Name
		}
	}
	return ""
}

// fork gives a skill a run of its own, which has its own grant to ask for. The call gets only that run's result.
func (c *Call) fork(s spec.Skill, arguments string, f Facts) Append {
	r := c.Run
	started := r.start(Started{Agent: cmp.Or(r.delegateFor(s, f), r.Agent), Brief: strings.TrimSpace("Follow the skill " + s.Name + ". " + arguments), Call: c.N})
	loaded, text := r.renderSkill(s, arguments, 0)
	loaded.Run = started.Run
	return Append{started, loaded, {Run: started.Run, Event: &TextAdded{Source: FromSkill, Text: text}}}
}

const maxSkillFile = 256 << 10

func (c *Call) readSkillFile(item *skill.Item, name string) Record {
	content, err := item.Read(item.Locate(name))
	switch {
	case err != nil:
		return c.refuse(fault.Skill, fmt.Sprintf("NO_SUCH_FILE: the skill %s has no file %.200q.", item.Key, name))
	case !utf8.Valid(content) || slices.Contains(content, 0):
		return c.answer(fmt.Sprintf("[%s is a binary file of %d bytes. Use a program to read it.]", name, len(content)))
	}
	return c.answer(value.Cut(item.Locate(string(content)), maxSkillFile))
}

// withSkillSteps puts the loaded skills' inline commands at the head of a plan, each fixed by equals,
// unless the run holds or has asked for them already. A person then sees them before they can run.
func (r *Run) withSkillSteps(p plan.Plan, f Facts) plan.Plan {
	if len(r.skills) == 0 {
		return p
	}
	shell := f.Agent(r).Tool("shell")
	if shell == nil || f.Agent(r).Preapproves(shell) {
		return p
	}
	var added []plan.Step
	for _, loaded := range r.skills {
		for _, command := range loaded.Commands {
			fixed := plan.Limit{Arg: "command", Rule: plan.Equals, Value: value.Encode(command)}
			if !slices.ContainsFunc(slices.Concat(added, p.Steps, r.Grant), func(s plan.Step) bool {
				return s.Tool == shell.Name && slices.ContainsFunc(s.Limits, func(l plan.Limit) bool { return value.OfText(string(l.Value)) == value.Value(command) })
			}) {
				added = append(added, plan.Step{
					ID: fmt.Sprint("skill_", len(r.Grant)+len(added)+1), Intent: "Run a command of the skill " + loaded.Name, Tool: shell.Name, Limits: []plan.Limit{fixed},
				})
			}
		}
	}
	p.Steps = append(added, p.Steps...)
	return p
}
