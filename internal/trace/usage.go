package trace

import (
	"context"
	"fmt"
	"slices"

	"bridle/internal/identity"
	"bridle/internal/spec"
)

// A Usage is what one agent really used in a period.
type Usage struct {
	Agent  string    `json:"agent"`
	Runs   int64     `json:"runs"`
	Tools  []ToolUse `json:"tools"`
	Skills []Sum     `json:"skills" doc:"Those that it loaded."`
	Agents []Sum     `json:"agents" doc:"Those that it dispatched."`
	// Suggestions are made only from the use of all tenants, since they share the agent.
	Suggestions []string `json:"suggestions" doc:"Permissions that it holds and has not needed."`
}

// A ToolUse counts the runs that were offered a tool, the approved steps that named it, and the calls that were sent.
type ToolUse struct {
	Name    string `json:"name"`
	Offered int64  `json:"offered"`
	Planned int64  `json:"planned"`
	Called  int64  `json:"called"`
}

// EnoughRuns is how many runs must have passed a permission over before its removal is suggested.
const EnoughRuns = 20

// Usage returns the use of each agent that ran in a period.
func (s *Service) Usage(ctx context.Context, by identity.Person, p Period) (all []Usage, err error) {
	w, err := s.window(ctx, by, p)
	if err != nil {
		return nil, err
	}
	totals, err := s.totals(ctx, w, Runs, Offered, Planned, Called, Loaded, Dispatched)
	if err != nil {
		return nil, err
	}
	now, err := s.Config.Live(ctx)
	if err != nil {
		return nil, err
	}
	of := map[string]Totals{}
	for _, row := range totals {
		of[row.Agent] = append(of[row.Agent], row)
	}
	for _, runs := range totals.sums(Runs, byAgent) {
		own := of[runs.Name]
		u := Usage{Agent: runs.Name, Runs: runs.Count, Skills: own.sums(Loaded, byLabel), Agents: own.sums(Dispatched, byLabel)}
		planned, called := own.sums(Planned, byLabel), own.sums(Called, byLabel)
		for _, offered := range own.sums(Offered, byLabel) {
			u.Tools = append(u.Tools, ToolUse{offered.Name, offered.Count, sumNamed(planned, offered.Name).Count, sumNamed(called, offered.Name).Count})
		}
		slices.SortStableFunc(u.Tools, func(a, b ToolUse) int { return int(b.Called - a.Called) })
		if agent := now.Agent(u.Agent); agent != nil && w.tenant == "" {
			u.Suggestions = u.suggest(agent)
		}
		all = append(all, u)
	}
	return all, nil
}

func (u Usage) suggest(agent *spec.CompiledAgent) (suggestions []string) {
	for _, use := range u.Tools {
		if held := agent.Tool(use.Name); held != nil && use.Offered >= EnoughRuns && use.Planned+use.Called == 0 {
			suggestions = append(suggestions, fmt.Sprintf("Remove the %s tool %s: %d runs could have used it, and none did.", held.Effect, use.Name, use.Offered))
		}
	}
	for _, delegate := range agent.Delegates {
		if u.Runs >= EnoughRuns && sumNamed(u.Agents, delegate.Name).Count == 0 {
			suggestions = append(suggestions, fmt.Sprintf("Take %s out of its dispatch list: none of %d runs dispatched it.", delegate.Name, u.Runs))
		}
	}
	return suggestions
}
