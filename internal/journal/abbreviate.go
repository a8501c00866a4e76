package journal

import "bytes"

// Much of a step's JSON is the names of its fields, which PostgreSQL cannot compress within one short row. So each phrase
// below is stored as two bytes: abbreviationMark, which JSON never holds, and a letter. What people, models and tools
// wrote stays as it is, so SQL can still search it.
const (
	abbreviationMark = 1
	firstLetter      = '0'
)

// phrases is part of the stored format: add to its end, and change nothing. Each begins with {" or ," and the first that
// matches is used. None takes the quotes around a call's "source" or a person's "email", which queries look for.
var phrases = []string{
	`{"kind":"model.requested","run":`, `,"data":{"purpose":"act","model":"`, `,"body":{"head":`, `,"parts":[{"bytes":"`,
	`{"bytes":"`, `,"tail":`, `,"sha256":"`, `,"opening":`, `,"kept_pieces":`,
	`,"pieces":[{"source":"model","message":`, `,"size":0},{"source":"tool:`, `{"source":"tool:`, `,"message":`, `,"size":`,

	`{"kind":"model.replied","run":`, `,"data":{"calls":[{"id":"`, `,"name":"`, `,"arguments":"`, `,"usage":{"input":`, `,"cached":`, `,"output":`,

	`{"kind":"script.called","run":`, `,"data":{"script":`, `,"calls":[{"tool":"`, `{"tool":"`,

	`{"kind":"call.intended","run":`, `,"data":{"call":`, `,"tool":"`, `,"step":"`,
	`,"effect":"read","wire":`, `,"effect":"write","wire":`, `,"deadline":"`,

	`{"kind":"call.resulted","run":`, `,"status":"ok","text":"`, `,"call":`,
}

// abbreviate shortens events in place. strings.Replacer would do the same, but costs 5% of a run's CPU.
func abbreviate(events []byte) []byte {
	short, copied := events[:0], 0
	for at := 0; at+1 < len(events); at++ {
		if events[at+1] != '"' || events[at] != '{' && events[at] != ',' {
			continue
		}
		for i, phrase := range phrases {
			if end := at + len(phrase); end <= len(events) && string(events[at:end]) == phrase {
				short = append(append(short, events[copied:at]...), abbreviationMark, byte(firstLetter+i))
				at, copied = end-1, end
				break
			}
		}
	}
	return append(short, events[copied:]...)
}

// spellOut undoes abbreviate. It leaves an unknown abbreviation, which then fails as JSON.
func spellOut(stored []byte) []byte {
	events := make([]byte, 0, len(stored)+1024)
	for {
		before, after, _ := bytes.Cut(stored, []byte{abbreviationMark})
		if len(after) == 0 || int(after[0]-firstLetter) >= len(phrases) {
			return append(events, stored...)
		}
		events, stored = append(append(events, before...), phrases[after[0]-firstLetter]...), after[1:]
	}
}
