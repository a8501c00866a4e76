package spec

// A Skill is a folder of instructions and files that an agent loads on demand.
type Skill struct {
	Name string `json:"name"`
}

// Key implements item.
func (s *Skill) Key() string { return s.Name }

func (s *Skill) check(c checker) { c.name(s.Name) }

// AgentSkills is the part of an agent that concerns skills.
type AgentSkills struct {
	Skills []string `json:"skills,omitzero"`
}

func (*AgentSkills) check(checker) {}
