package spec_test

import (
	"strings"
	"testing"

	"bridle/internal/spec"
)

func TestAMonthlyCostForEveryTenantWarnsOfAnAgentThatServesOnlySome(t *testing.T) {
	d := spec.Document{
		Models: []spec.Model{{Name: spec.DefaultModel, Prices: spec.Prices{Input: 1}}, {Name: "local"}},
		Agents: []spec.Agent{{Name: "support", Model: "local", Tenants: []string{"acme"}}},
	}
	before := spec.Compile(1, spec.Snapshot{Document: d}, nil)
	for tenant, warns := range map[string]bool{spec.EveryTenant: true, "acme": true, "globex": false} {
		d.Tenants = []spec.Tenant{{Name: tenant, Monthly: spec.Monthly{Cost: 200}}}
		warnings := strings.Join(spec.UnpricedBudgets(before, spec.Compile(2, spec.Snapshot{Document: d}, nil)), "\n")
		if strings.Contains(warnings, "The agent support has a budget of cost, but the model local has no prices") != warns {
			t.Errorf("a budget for the tenant %s gives the warnings %q", tenant, warnings)
		}
	}
}
