package model

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"

	"bridle/internal/prompt"
)

// appendMessage writes a message of Chat Completions.
func (f *form) appendMessage(out []byte, m prompt.Message) []byte {
	out = member(next(out), `{"role":`, string(m.Role))
	if m.Role == prompt.Tool {
		out = member(out, `,"tool_call_id":`, f.callID(m.CallID))
	}
	calls := m.Entry != nil && len(m.Entry.Calls) > 0
	if m.Text == "" && calls {
		out = append(out, `,"content":null`...)
	} else {
		out = member(out, `,"content":`, m.Text)
	}
	if m.Entry == nil || m.Entry.Reply == nil {
		return append(out, '}')
	}
	standIn := ""
	if calls {
		out, standIn = append(out, `,"tool_calls":[`...), f.preset.ForeignReply
		for i, c := range m.Entry.Calls {
			out = member(next(out), `{"id":`, f.callID(c.ID))
			out = member(out, `,"type":"function","function":{"name":`, c.Name)
			out = append(member(out, `,"arguments":`, string(c.Arguments)), '}')
			if i == 0 { // only the first of several calls has a signature
				out = closeWith(out, opened(c.SendBack, f.mark), f.preset.ForeignCall)
			} else {
				out = closeWith(out, opened(c.SendBack, f.mark), "")
			}
		}
		out = append(out, ']')
	}
	if f.preset.NoReasoning {
		return append(out, '}')
	}
	return closeWith(out, opened(m.Entry.Reply.SendBack, f.mark), standIn)
}

// closeWith ends an object with the members that go back or, without any, those of a stand-in.
func closeWith(out, members []byte, standIn string) []byte {
	switch {
	case members != nil:
		return append(append(out, ','), members...)
	case standIn != "":
		return append(append(out, ','), standIn[1:]...)
	}
	return append(out, '}')
}

var shortID = regexp.MustCompile(`^[A-Za-z0-9]{9}$`)

// callID gives another model's call an id that this server accepts.
func (f *form) callID(id string) string {
	if !f.preset.ShortCallIDs || shortID.MatchString(id) {
		return id
	}
	digest := sha256.Sum256([]byte(id))
	return hex.EncodeToString(digest[:])[:9]
}
