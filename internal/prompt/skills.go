package prompt

import "bridle/internal/run"

// addSkills lists the agent's skills by name and description.
func (p *Prompt) addSkills(*run.Run, run.Facts) {}
