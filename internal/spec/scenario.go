package spec

// AgentScenarios is the part of an agent that concerns its scenarios.
type AgentScenarios struct {
	RequireSuite string `json:"require_suite,omitempty"`
}

func (*AgentScenarios) check(checker) {}
