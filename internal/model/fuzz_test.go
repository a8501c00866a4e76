package model_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"bridle/internal/model"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/splice"
	"bridle/internal/value"
)

// replaying returns a function that has a server send a stream, and gives what the client makes of it.
func replaying(f *testing.F) func(api spec.API, stream []byte) (*run.Replied, *run.ModelError) {
	var next atomic.Pointer[[]byte]
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = w.Write(*next.Load())
	}))
	client, ctx := newClient(), f.Context()
	f.Cleanup(func() { client.Close(); server.Close() })
	return func(api spec.API, stream []byte) (*run.Replied, *run.ModelError) {
		next.Store(&stream)
		return client.Complete(ctx, &model.Request{Model: spec.Model{BaseURL: server.URL, API: api}, Body: splice.Body{"{}"}, Offers: offers, OnText: func(string) {}})
	}
}

// Any stream gives an error, or a reply that can be stored, counted and acted on.
func FuzzStream(f *testing.F) {
	paths, _ := filepath.Glob("testdata/streams/*.sse")
	for _, path := range paths {
		stream, _ := os.ReadFile(path)
		f.Add(stream, uint8(0))
	}
	f.Add([]byte(`data: {"type":"response.completed","response":{"usage":{"input_tokens":9},"output":[{"type":"function_call","name":"a","arguments":"{}"}]}}`), uint8(1))
	f.Add([]byte(`data: {"usage":{"prompt_tokens":9e18,"completion_tokens":9e18}}`+"\ndata: [DONE]\n"), uint8(0))
	f.Add([]byte(thinkingReply), uint8(2))
	replay := replaying(f)
	f.Fuzz(func(t *testing.T, stream []byte, api uint8) {
		reply, failure := replay([]spec.API{spec.Chat, spec.Responses, spec.Anthropic}[api%3], stream)
		if failure != nil {
			return
		}
		if _, err := json.Marshal(reply); err != nil || min(reply.Usage.Input, reply.Usage.Cached, reply.Usage.Output, reply.Usage.Tokens()) < 0 {
			t.Fatalf("%+v (%v)", reply, err)
		}
		for i, call := range reply.Calls {
			twice := slices.ContainsFunc(reply.Calls[:i], func(other run.Proposed) bool { return other.ID == call.ID })
			if twice || call.ID == "" || call.Name == "" || reply.CutOff || !gjson.Valid(string(call.Arguments)) || call.Arguments[0] != '{' {
				t.Fatalf("call %d of %+v", i, reply)
			}
		}
	})
}

// A reply is the same however a server cuts it into chunks, and is no reply without its end.
func FuzzChunking(f *testing.F) {
	f.Add("<think>Hm.</think>\nIt is é.", `a "b"`, uint8(2))
	replay := replaying(f)
	f.Fuzz(func(t *testing.T, text, argument string, size uint8) {
		arguments := string(value.Encode(value.Object{"id": argument}))
		stream := func(size int) (out string) {
			const chunk = `data: {"choices":[{"delta":%s}]}` + "\n\n"
			for part := range slices.Chunk([]rune(text), size) {
				out += fmt.Sprintf(chunk, value.Encode(value.Object{"content": string(part)}))
			}
			out += fmt.Sprintf(chunk, `{"tool_calls":[{"index":0,"id":"c1","function":{"name":"bench_lookup"}}]}`)
			for part := range slices.Chunk([]rune(arguments), size) {
				out += fmt.Sprintf(chunk, `{"tool_calls":[{"index":0,"function":{"arguments":`+string(value.Encode(string(part)))+`}}]}`)
			}
			return out
		}
		const end = `data: {"choices":[{"finish_reason":"tool_calls"}]}` + "\n\ndata: [DONE]\n\n"
		whole, _ := replay("", []byte(stream(1<<30)+end))
		cut, failure := replay("", []byte(strings.ReplaceAll(stream(int(size)+1)+end, "\n", "\r\n")))
		if failure != nil || cut.Text != whole.Text || cut.Reasoning != whole.Reasoning || len(cut.Calls) != 1 || string(cut.Calls[0].Arguments) != arguments {
			t.Fatalf("%+v in one piece, and %+v in several (%v)", whole, cut, failure)
		}
		if reply, failure := replay("", []byte(stream(int(size)+1))); failure == nil {
			t.Fatalf("a stream with no end gave %+v", reply)
		}
	})
}
