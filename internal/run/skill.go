package run

// skillEvents and skillControls are the events and control tools that concern skills.
var (
	skillEvents   []func() Event
	skillControls []*control
)

// skillState is what a run remembers of its skills.
type skillState struct{}

// startSkill loads the skill that the brief names as /name, before the first model request.
func (r *Run) startSkill(Facts) Action { return nil }
