package spec

// A Repository is one that a workspace can start from.
type Repository struct {
	Name string `json:"name"`
}

// Key implements item.
func (r *Repository) Key() string { return r.Name }

func (r *Repository) check(c checker) { c.name(r.Name) }

// AgentWorkspace is the part of an agent that concerns its workspace.
type AgentWorkspace struct {
	Repository string `json:"repository,omitempty"`
}

func (*AgentWorkspace) check(checker) {}
