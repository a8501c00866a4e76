package spec

import (
	"fmt"
	"slices"
)

// What a million tokens count for under a budget of cost, when a model has no prices and reports no cost.
const (
	AssumedInputPrice  = 15
	AssumedOutputPrice = 75
)

// Priced reports whether the model has prices.
func (m Model) Priced() bool { return m.Prices.Input > 0 || m.Prices.Output > 0 }

// UnpricedBudgets warns of each agent that a change puts under a budget of cost while its model has no prices.
func UnpricedBudgets(before, after *Config) (warnings []string) {
	for _, agent := range after.Agents {
		if name := after.unpricedUnderBudget(agent); name != "" && before.unpricedUnderBudget(before.Agent(agent.Name)) == "" {
			warnings = append(warnings, fmt.Sprintf("The agent %s has a budget of cost, but the model %s has no prices. Unless its server reports a cost, "+
				"a million tokens count as $%d in and $%d out. Give the model prices.", agent.Name, name, AssumedInputPrice, AssumedOutputPrice))
		}
	}
	return warnings
}

func (c *Config) unpricedUnderBudget(agent *CompiledAgent) (model string) {
	if agent == nil || len(agent.Stages) > 0 {
		return ""
	}
	monthly := slices.ContainsFunc(c.Document.Tenants, func(t Tenant) bool {
		return t.Monthly.Cost > 0 && (t.Name == EveryTenant || agent.Serves(t.Name))
	})
	if m, _ := c.Document.Model(agent.Model); (agent.Budget.Cost > 0 || monthly) && !m.Priced() {
		return m.Name
	}
	return ""
}
