package prompt

import "bridle/internal/run"

// addEvidence adds what the harness gathered, marked as data.
func (p *Prompt) addEvidence(*run.Run, run.Facts) {}
