package testkit

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"bridle/internal/scripted"
)

// A Model is a scripted model server that remembers what it was sent.
type Model struct {
	URL string

	mu       sync.Mutex
	parts    []part
	requests []scripted.Request
}

type part struct {
	marker string
	answer scripted.Script
}

// NewModel starts a model that refuses every request until it is given a script.
func NewModel(t testing.TB) *Model {
	m := &Model{}
	server := httptest.NewServer(scripted.Script(m.answer))
	t.Cleanup(func() { server.CloseClientConnections(); server.Close() })
	m.URL = server.URL + "/v1"
	return m
}

// Replies scripts the next replies, in order. The last one repeats.
func (m *Model) Replies(replies ...scripted.Reply) { m.RepliesTo("", replies...) }

// RepliesTo is Replies for the requests whose system message holds a marker, such as an agent's instructions.
func (m *Model) RepliesTo(marker string, replies ...scripted.Reply) {
	var mu sync.Mutex
	m.Plays(marker, func(scripted.Request) scripted.Reply {
		mu.Lock()
		defer mu.Unlock()
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	})
}

// Plays answers with a function the requests whose system message holds a marker. A later script wins.
func (m *Model) Plays(marker string, answer scripted.Script) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.parts = slices.Insert(m.parts, 0, part{marker, answer})
}

func (m *Model) answer(r scripted.Request) scripted.Reply {
	m.mu.Lock()
	m.requests = append(m.requests, r)
	parts := slices.Clone(m.parts)
	m.mu.Unlock()
	for _, p := range parts {
		if strings.Contains(r.System, p.marker) {
			return p.answer(r)
		}
	}
	return scripted.Reply{Status: http.StatusBadRequest, Text: "the test has no script for this request"}
}

// Requests returns what the model has been sent.
func (m *Model) Requests() []scripted.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Last returns the latest request.
func (m *Model) Last() scripted.Request {
	requests := m.Requests()
	return requests[len(requests)-1]
}

// Plan is a planner's reply with these steps, each given as JSON.
func Plan(steps ...string) scripted.Reply {
	return scripted.Say(`{"summary": "A test plan", "steps": [%s]}`, strings.Join(steps, ", "))
}

// Step is a step for Plan. More members are given as JSON, such as `"required": true`.
func Step(tool string, members ...string) string {
	return "{" + strings.Join(append([]string{`"intent": "Use ` + tool + `"`, `"tool": "` + tool + `"`}, members...), ", ") + "}"
}
