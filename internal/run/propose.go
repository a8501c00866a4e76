package run

import (
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/plan"
	"bridle/internal/spec"
)

// StepRules explains a plan's steps to a model, for planning and for propose_plan.
const StepRules = `max_calls defaults to 1 for a write and 20 for a read. No write runs until each required step before it has succeeded. ` +
	`A limit holds one argument (a.b reaches into an object, a.*.b into each element). Its value is, by rule: equals, the exact value; one_of, a list; ` +
	`at_least or at_most, a number; under, a path or URL prefix; from_step, "ID.path" into the result of an earlier step.`

const (
	limitSchema = `{"type":"object","properties":{"arg":{"type":"string"},"rule":{"type":"string","enum":["equals","one_of","at_least","at_most","under","from_step"]},` +
		`"value":{"anyOf":[{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"array","items":{}},{"type":"object"}]}},"required":["arg","rule","value"]}`
	stepsSchema = `"summary":{"type":"string"},"steps":{"type":"array","items":{"type":"object","properties":{"id":{"type":"string"},"intent":{"type":"string"},` +
		`"tool":{"type":"string"},"max_calls":{"type":"integer"},"required":{"type":"boolean"},"limits":{"type":"array","items":` + limitSchema + `}},"required":["intent","tool"]}}`
	filesSchema = `"files":{"type":"array","items":{"type":"object","properties":{"path":{"type":"string"},"purpose":{"type":"string"}},"required":["path","purpose"]}}`
)

var (
	planSchema          = jsontext.Value(`{"type":"object","properties":{` + stepsSchema + `},"required":["summary","steps"]}`)
	planWithFilesSchema = jsontext.Value(`{"type":"object","properties":{` + stepsSchema + `,` + filesSchema + `},"required":["summary"]}`)
)

var proposePlan = &control{
	Offer:  Offer{Name: "propose_plan"},
	acting: func(_ *Run, agent *spec.CompiledAgent) bool { return len(agent.Tools) > 0 },
	fitted: func(agent *spec.CompiledAgent) Offer {
		offer := Offer{"propose_plan", "Ask a person to approve more steps: a tool, a value or a number of calls that your plan lacks. Give only the new steps. " + StepRules,
			planSchema}
		if len(agent.Preapproved) > 0 {
			offer.Description = "Seldom needed: ask a person once for room to make many calls whose arguments you cannot know yet. " + StepRules +
				" The ID of a call that needed no approval is its tool's name."
		}
		if agent.Generates != nil {
			offer.Parameters = planWithFilesSchema
		}
		return offer
	},
	handle: func(c *Call, f Facts) (Append, error) {
		proposal, err := plan.Decode(c.Args())
		if err != nil {
			return nil, err
		} else if !proposal.HasPlan() {
			return nil, errors.New("give a summary and steps")
		}
		return c.Run.propose(proposal.Plan, c.N, f)
	},
}
