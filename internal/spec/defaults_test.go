package spec_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"bridle/internal/spec"
)

func TestATenantsOwnEntryLiftsNothingThatItDoesNotName(t *testing.T) {
	d := spec.Document{Tenants: []spec.Tenant{
		{Name: "*", MaxConcurrent: 20, Monthly: spec.Monthly{Cost: 200}, Retention: 7, Mask: []string{"card"}},
		{Name: "acme", MaxConcurrent: 50, Mask: []string{"pin"}},
	}}
	want := spec.Tenant{Name: "acme", MaxConcurrent: 50, Monthly: spec.Monthly{Cost: 200}, Retention: 7, Mask: []string{"pin", "card"}}
	if difference := cmp.Diff(want, d.Tenant("acme")); difference != "" {
		t.Error(difference)
	}
}

func TestAProviderIsRecognisedByItsAddress(t *testing.T) {
	for address, want := range map[string]string{
		"https://sample.openai.azure.com/openai/v1":       "azure",
		"https://sample.westeurope.cloudapp.azure.com/v1": "", // someone's own machine, which wants a bearer token
		"https://api.openai.com:443/v1":                   "openai",
		"http://gpu.example:11434/v1":                     "ollama",
	} {
		m := spec.Model{BaseURL: address}
		if got := m.Provider().Name; got != want || (m.Window() == 4096) != (want == "ollama") {
			t.Errorf("%s is taken for %q, with a window of %d", address, got, m.Window())
		}
	}
}
