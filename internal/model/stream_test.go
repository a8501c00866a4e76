package model_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"bridle/internal/model"
	"bridle/internal/model/anthropic"
	"bridle/internal/model/chat"
	"bridle/internal/model/responses"
	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/value"
)

var offers = []run.Offer{
	{Name: "bench_lookup", Parameters: []byte(`{"type":"object","properties":{"id":{"type":"integer"}}}`)},
	{Name: "bench_list", Parameters: []byte(`{"type":"object","properties":{}}`)},
}

// complete sends a request to a handler, and leaves the server's address in m.
func complete(t *testing.T, m *spec.Model, handler http.HandlerFunc) (*run.Replied, *run.ModelError) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	client := newClient()
	defer client.Close()
	m.BaseURL = server.URL + m.BaseURL
	return client.Complete(t.Context(), client.NewEncoder().Encode(*m, asked))
}

// asked is the prompt that complete sends.
var asked = prompt.Prompt{Tools: offers, Messages: []prompt.Message{{Role: prompt.System, Text: "Rules."}, {Role: prompt.User, Text: "Look."}}}

func streaming(body []byte, chunk int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for i := 0; i < len(body); i += chunk {
			_, _ = w.Write(body[i:min(i+chunk, len(body))])
			_ = http.NewResponseController(w).Flush()
		}
	}
}

func TestStreamsOfRealServers(t *testing.T) {
	paths, _ := filepath.Glob("testdata/streams/*.sse")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			body, _ := os.ReadFile(path)
			expected, _ := os.ReadFile(strings.TrimSuffix(path, ".sse") + ".json")
			for _, chunk := range []int{len(body), 1} {
				var m spec.Model
				reply, err := complete(t, &m, streaming(body, chunk))
				want := value.OfText(gjson.GetBytes(expected, "expect").Raw)
				if difference := cmp.Diff(want, describe(reply, err)); difference != "" {
					t.Fatalf("in pieces of %d bytes (%v):\n%s", chunk, err, difference)
				}
				checkSentBack(t, m, reply, gjson.GetBytes(expected, "send_back"))
			}
		})
	}
}

func describe(reply *run.Replied, err *run.ModelError) value.Value {
	if err != nil {
		return value.Object{"error": map[bool]string{true: "retryable", false: "terminal"}[err.Retryable]}
	}
	calls := value.Array{}
	for _, call := range reply.Calls {
		calls = append(calls, value.Object{"name": call.Name, "arguments": value.OfText(string(call.Arguments))})
	}
	return value.Object{"text": strings.TrimSpace(reply.Text), "tool_calls": calls}
}

// after returns the prompt that follows a reply, with a result for each call.
func after(reply *run.Replied) prompt.Prompt {
	entry := &run.Entry{Reply: reply}
	p := prompt.Prompt{Tools: offers, Messages: append(slices.Clone(asked.Messages), prompt.Message{Role: prompt.Assistant, Text: reply.Text, Entry: entry})}
	for _, proposed := range reply.Calls {
		entry.Calls = append(entry.Calls, &run.Call{Proposed: proposed})
		p.Messages = append(p.Messages, prompt.Message{Role: prompt.Tool, CallID: proposed.ID, Text: "done"})
	}
	return p
}

func checkSentBack(t *testing.T, m spec.Model, reply *run.Replied, want gjson.Result) {
	t.Helper()
	if !want.Exists() {
		return
	}
	moved := m
	moved.BaseURL = "http://elsewhere.example"
	encoder := newClient().NewEncoder()
	same, other := encoder.Encode(m, after(reply)).Body, encoder.Encode(moved, after(reply)).Body
	for _, path := range []string{"reasoning_content", "tool_calls.0.extra_content"} {
		if got := gjson.Get(same.String(), "messages.2."+path); !value.Equal(value.OfText(got.Raw), value.OfText(want.Get(path).Raw)) {
			t.Errorf("%s goes back as %s, want %s", path, got.Raw, want.Get(path).Raw)
		}
		if gjson.Get(other.String(), "messages.2."+path).Exists() {
			t.Errorf("%s goes to another model", path)
		}
	}
}

func TestASilentServerTimesOut(t *testing.T) {
	_, err := complete(t, &spec.Model{IdleTimeout: spec.Duration(50 * time.Millisecond)}, func(w http.ResponseWriter, r *http.Request) {
		streaming([]byte(": still here\n\n"), 100)(w, r)
		<-r.Context().Done()
	})
	if err == nil || !err.Retryable || !err.Silent || !strings.Contains(err.Cause, "sent nothing for 50ms") {
		t.Fatalf("got %+v", err)
	}
}

func TestAServerThatKeepsTheLineAliveIsNotSilent(t *testing.T) {
	for kind, parts := range map[string][2]string{
		"text/event-stream": {": OPENROUTER PROCESSING\n\n", events(text("hi"), "[DONE]")},
		"application/json":  {"\n", `{"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`},
	} {
		got := outcome(complete(t, &spec.Model{IdleTimeout: spec.Duration(time.Second)}, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			for range 26 {
				_, _ = io.WriteString(w, parts[0])
				_ = http.NewResponseController(w).Flush()
				time.Sleep(50 * time.Millisecond)
			}
			_, _ = io.WriteString(w, parts[1])
		}))
		if got != "hi" {
			t.Errorf("%s: got %s", kind, got)
		}
	}
}

func TestOnlyTheConfiguredKeyIsSent(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "from-the-environment")
	for key, want := range map[spec.Secret]string{"": "", "configured": "Bearer configured"} {
		_, err := complete(t, &spec.Model{APIKey: key}, func(w http.ResponseWriter, r *http.Request) {
			if got := r.Header.Get("Authorization"); got != want {
				t.Errorf("sent %q, want %q", got, want)
			}
			w.Header().Set("Retry-After", "7")
			http.Error(w, "<html>busy</html>", http.StatusTooManyRequests)
		})
		if err == nil || !err.Retryable || err.RetryAfter != 7*time.Second {
			t.Errorf("got %+v", err)
		}
	}
}

func newClient() *model.Client {
	return model.NewClient(model.Wires{spec.Chat: chat.Wire{}, spec.Responses: responses.Wire{}, spec.Anthropic: anthropic.Wire{}})
}

func TestASignatureThatCannotBeReadIsNotSentBack(t *testing.T) {
	var m spec.Model
	reply, _ := complete(t, &m, streaming([]byte(events(call(`"id":"a","function":{"name":"bench_list"},"extra_content":{"a":1,"a":2}`), "[DONE]")), 99))
	if body := newClient().NewEncoder().Encode(m, after(reply)).Body.String(); strings.Contains(body, "extra_content") {
		t.Errorf("the next request is %s", body)
	}
}

func TestRunsThatStartFarApartShareTheirRulesAndTools(t *testing.T) {
	long := strings.Repeat("word ", 100)
	p := prompt.Prompt{Messages: []prompt.Message{{Role: prompt.System, Text: long}}, Tools: []run.Offer{{Name: "a", Description: long, Parameters: []byte("{}")}}}
	encoder := newClient().NewEncoder()
	first := encoder.Encode(spec.Model{}, p).Body
	runtime.GC()
	runtime.GC()
	second := newClient().NewEncoder().Encode(spec.Model{}, p).Body
	for _, section := range []int{1, 2} {
		if reflect.ValueOf(first[section]).Pointer() != reflect.ValueOf(second[section]).Pointer() {
			t.Errorf("each run has its own %s", first[section])
		}
	}
	runtime.KeepAlive(encoder)
}
