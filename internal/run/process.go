package run

// ProcessEnded records the end of a command that ran in the background. It is an event of the task as
// a whole, since it may follow the conclusion that caused it.
type ProcessEnded struct {
	// Call is the one that started the command.
	Call int `json:"call"`
	Code int `json:"code"`
	// Stopped says why Bridle ended it, and Running what was running then.
	Stopped string   `json:"stopped,omitempty"`
	Running []string `json:"running,omitempty"`
}

func (*ProcessEnded) apply(*Task, *Run) {}
