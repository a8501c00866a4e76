package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/tidwall/gjson"

	"bridle/internal/content"
	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/splice"
)

// Seen is one model request, as pieces that a person can read.
type Seen struct {
	*run.Request
	Size   int
	Pieces []Piece
	// Omitted is what was considered for the request, and did not go in.
	Omitted []run.Piece
	// Tools names the tools that the request offered.
	Tools []string
}

// A Piece is a part of a request, with its text.
type Piece struct {
	run.Piece
	Role, Text string
	// Images holds the one that goes with it, if any.
	Images []content.Image
	// New means that the run's request before did not have it.
	New bool
}

// Body returns a request as it was sent, but for what is masked.
func (t *Trace) Body(q *run.Request) ([]byte, error) {
	body, err := q.Bytes()
	if err != nil {
		return nil, err
	}
	body, err = t.withImages(body)
	return t.Mask.JSON(body), err
}

// Seen reads a request's pieces out of its own bytes, so that they cannot differ from what was sent.
func (t *Trace) Seen(q *run.Request) (*Seen, error) {
	body, err := q.Bytes()
	if err != nil {
		return nil, err
	}
	seen := &Seen{Request: q, Size: splice.Body{string(body)}.FilledSize()}
	for _, offer := range gjson.GetBytes(body, "tools").Array() {
		seen.Tools = append(seen.Tools, offer.Get("function.name").Str+offer.Get("name").Str)
	}
	messages, images := messagesOf(body), t.imagesByKey()
	for i, recorded := range q.AllPieces() {
		piece := Piece{Piece: recorded, Images: images[recorded.Image], New: i >= q.KeptPieces}
		// Mistral's models are sent a reply between a result and the user, which is no piece.
		if at := recorded.Message; at < len(messages) && messages[at].role == string(prompt.Assistant) && recorded.Source != string(run.FromModel) && recorded.Source != "conclusion" {
			messages = slices.Delete(messages, at, at+1)
		}
		if recorded.Message < len(messages) {
			m := &messages[recorded.Message]
			size := min(recorded.Size, len(m.text))
			piece.Role, piece.Text = m.role, strings.TrimSpace(t.Mask.Text(m.text[:size])+t.Mask.Text(m.calls))
			piece.Size += len(m.calls)
			m.text = strings.TrimPrefix(m.text[size:], prompt.Separator)
		}
		piece.Source, piece.Reason = t.line(piece.Source), t.line(piece.Reason)
		seen.Pieces = append(seen.Pieces, piece)
	}
	for _, piece := range q.LeftOut {
		piece.Source, piece.Reason = t.line(piece.Source), t.line(piece.Reason)
		seen.Omitted = append(seen.Omitted, piece)
	}
	return seen, nil
}

// shown reads a call's result out of the request that first carried it, since a long one is shown in part.
func (t *Trace) shown(c *run.Call) (text string, ok bool) {
	i := slices.IndexFunc(t.Task.Requests, func(q *run.Request) bool {
		return q.Run == c.Run && !q.Sent.Before(c.Ended) && q.Purpose != run.ToSummarize
	})
	if i < 0 || c.State != run.Done || c.ID == "" {
		return "", false
	}
	body, _ := t.Task.Requests[i].Bytes() // the request's own page reports a mismatch
	for _, m := range slices.Backward(messagesOf(body)) {
		if m.answers == c.ID {
			return m.text, true
		}
	}
	return "", false
}

type message struct {
	role, text, calls string
	// answers is the id of the call whose result the message is.
	answers string
}

// textOf reads content that is a text, or a list of parts.
func textOf(content gjson.Result) (text string) {
	if !content.IsArray() {
		return content.Str
	}
	for _, part := range content.Get("#.text").Array() {
		text += part.Str
	}
	return text
}

// blocksOf reads a user's message of Anthropic's API, in which each text or result was a message of its own.
func blocksOf(content gjson.Result) (messages []message) {
	for _, block := range content.Array() {
		switch block.Get("type").Str {
		case "text":
			messages = append(messages, message{role: string(prompt.User), text: block.Get("text").Str})
		case "tool_result":
			messages = append(messages, message{role: string(prompt.Tool), text: block.Get("content").Str, answers: block.Get("tool_use_id").Str})
		}
	}
	return messages
}

// messagesOf reads the messages of any API.
func messagesOf(body []byte) (messages []message) {
	if system := gjson.GetBytes(body, "system"); system.Exists() {
		messages = append(messages, message{role: string(prompt.System), text: textOf(system)})
	}
	for _, m := range gjson.GetBytes(body, "messages").Array() {
		content := m.Get("content")
		if m.Get("role").Str == string(prompt.User) && content.IsArray() {
			messages = append(messages, blocksOf(content)...)
			continue
		}
		read := message{role: m.Get("role").Str, text: textOf(content), answers: m.Get("tool_call_id").Str}
		for _, call := range m.Get("tool_calls.#.function").Array() {
			read.calls += callLine(call)
		}
		for _, call := range content.Get(`#(type=="tool_use")#`).Array() {
			read.calls += callLine(call)
		}
		messages = append(messages, read)
	}
	// The Responses API spreads one reply over several items.
	for _, item := range gjson.GetBytes(body, "input").Array() {
		kind, role := item.Get("type").Str, item.Get("role").Str
		if kind == "function_call_output" {
			messages = append(messages, message{role: string(prompt.Tool), text: item.Get("output").Str, answers: item.Get("call_id").Str})
			continue
		} else if role != "" && role != string(prompt.Assistant) {
			messages = append(messages, message{role: role, text: textOf(item.Get("content"))})
			continue
		}
		if len(messages) == 0 || messages[len(messages)-1].role != string(prompt.Assistant) {
			messages = append(messages, message{role: string(prompt.Assistant)})
		}
		reply := &messages[len(messages)-1]
		switch kind {
		case "message":
			reply.text += item.Get("content.0.text").Str
		case "function_call":
			reply.calls += callLine(item)
		}
	}
	return messages
}

func callLine(call gjson.Result) string {
	return fmt.Sprintf("\nCalls %s %s", call.Get("name").Str, call.Get("arguments").Str+call.Get("input").Raw)
}

// Difference is a unified diff of the pieces and tools in which s departs from the request before.
func (s *Seen) Difference(before *Seen) string {
	same := 0
	for same < min(len(s.Pieces), len(before.Pieces)) && s.Pieces[same].Text == before.Pieces[same].Text {
		same++
	}
	text := func(of *Seen) string {
		var out strings.Builder
		if !slices.Equal(s.Tools, before.Tools) {
			fmt.Fprintf(&out, "[tools offered]\n%s\n", strings.Join(of.Tools, "\n"))
		}
		for _, piece := range of.Pieces[same:] {
			fmt.Fprintf(&out, "[%s]\n%s\n", piece.Source, piece.Text)
		}
		return out.String()
	}
	return udiff.Unified("before", "after", text(before), text(s))
}
