package spec

// A Collection is a set of documents that agents can draw on.
type Collection struct {
	Name string `json:"name"`
}

// Key implements item.
func (k *Collection) Key() string { return k.Name }

func (k *Collection) check(c checker) { c.name(k.Name) }

// AgentKnowledge is the part of an agent that concerns knowledge and memory.
type AgentKnowledge struct {
	Knowledge []string `json:"knowledge,omitempty"`
}

func (*AgentKnowledge) check(checker) {}

// Gathers reports whether a run starts by gathering evidence.
func (k *AgentKnowledge) Gathers() bool { return len(k.Knowledge) > 0 }
