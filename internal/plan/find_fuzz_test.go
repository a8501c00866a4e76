package plan_test

import (
	"testing"

	"bridle/internal/plan"
)

func FuzzFindProposal(f *testing.F) {
	f.Add("So:\n```json\n{\"summary\": \"s\", \"steps\": [{\"intent\": \"i\", \"tool\": \"t\"}]}\n```")
	f.Add(`{"steps": [{"answer": "inner"}, } {"question": "q"}`)
	f.Fuzz(func(t *testing.T, reply string) {
		if p, err := plan.Find(reply); err == nil && !p.HasPlan() && p.Answer+p.Question+p.Decline+p.Handover == "" {
			t.Fatalf("found an empty proposal in %q", reply)
		}
	})
}
