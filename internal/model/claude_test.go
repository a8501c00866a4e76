package model_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
)

var thinkingReply = events(
	`{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":600,"cache_creation_input_tokens":200,"output_tokens":1}}}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
	`{"type":"ping"}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"One look."}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}`,
	`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
	`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Looking."}}`,
	`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"toolu_1","name":"bench_lookup","input":{}}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"id\""}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":":7}"}}`,
	`{"type":"content_block_start","index":3,"content_block":{"type":"redacted_thinking","data":"c2VhbGVk"}}`,
	`{"type":"content_block_start","index":4,"content_block":{"type":"tool_use","id":"toolu_2","name":"bench_list","input":{}}}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":100}}`,
	`{"type":"message_stop"}`,
)

func TestClaudesThinkingGoesBackUntouchedWhileAllBeforeItStands(t *testing.T) {
	m := spec.Model{API: spec.Anthropic, APIKey: "k", BaseURL: "/anthropic"}
	reply, err := complete(t, &m, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/anthropic/v1/messages" || r.Header.Get("X-Api-Key") != "k" || r.Header.Get("Authorization") != "" || r.Header.Get("Anthropic-Version") == "" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		streaming([]byte(thinkingReply), 1)(w, r)
	})
	if got := outcome(reply, err); got != `Looking.bench_lookup{"id":7};bench_list{};` || reply.Reasoning != "One look." || reply.Usage.Input != 810 {
		t.Fatalf("got %s of %+v (%v)", got, reply, err)
	}
	const want = `[{"role":"user","content":[{"type":"text","text":"Look."}]},` +
		`{"role":"assistant","content":[{"signature":"c2ln","thinking":"One look.","type":"thinking"},{"type":"text","text":"Looking."},` +
		`{"type":"tool_use","id":"toolu_1","name":"bench_lookup","input":{"id":7}},{"data":"c2VhbGVk","type":"redacted_thinking"},` +
		`{"type":"tool_use","id":"toolu_2","name":"bench_list","input":{}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_1","content":"done"},` +
		`{"type":"tool_result","tool_use_id":"toolu_2","content":"done","cache_control":{"type":"ephemeral"}}]}]`
	encoder := newClient().NewEncoder()
	for name, change := range map[string]func(*prompt.Prompt){
		"the tools":          func(p *prompt.Prompt) { p.Tools = offers[:1] },
		"the system message": func(p *prompt.Prompt) { p.Messages[0].Text = "Other rules." },
		"an earlier message": func(p *prompt.Prompt) { p.Messages[1].Text = "A summary." },
	} {
		if got := gjson.Get(encoder.Encode(m, after(reply)).Body.String(), "messages").Raw; got != want {
			t.Fatalf("it goes back as %s", got)
		}
		changed := after(reply)
		change(&changed)
		if got := gjson.Get(encoder.Encode(m, changed).Body.String(), "messages.1.content.#.type").Raw; got != `["text","tool_use","tool_use"]` {
			t.Errorf("after a change to %s it goes back as %s", name, got)
		}
	}
}

func TestClaudesStreamMustEnd(t *testing.T) {
	broken, _, _ := strings.Cut(thinkingReply, `data: {"type":"message_delta"`)
	_, err := complete(t, &spec.Model{API: spec.Anthropic}, streaming([]byte(broken), 7))
	if err == nil || !err.Retryable || err.Usage.Input != 810 || err.Usage.Output <= 1 {
		t.Errorf("got %+v", err)
	}
}

func TestALongTurnKeepsTheLastBreakpointInReach(t *testing.T) {
	for _, m := range []spec.Model{{API: spec.Anthropic}, {Preset: "openrouter", Model: "anthropic/claude-opus-5"}} {
		for calls, want := range map[int]int{1: 2, 30: 3} {
			reply := &run.Replied{}
			for i := range calls {
				reply.Calls = append(reply.Calls, run.Proposed{ID: fmt.Sprint(i), Name: "bench_list", Arguments: "{}"})
			}
			body := newClient().NewEncoder().Encode(m, after(reply)).Body.String()
			if !gjson.Valid(body) || strings.Count(body, "cache_control") != want || !strings.Contains(body, `"Rules.","cache_control"`) || strings.Contains(body, `"Look.","cache_control"`) != (want == 3) {
				t.Errorf("with %d calls: %s", calls, body)
			}
		}
	}
}

// However a prompt grows, shrinks or changes, an encoder that is kept writes what a new one does.
func TestAKeptEncoderWritesWhatANewOneDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, m := range []spec.Model{{}, {Preset: "mistral"}, {API: spec.Responses}, {API: spec.Anthropic}, {Preset: "openrouter", Model: "claude"}} {
		encoder, turns := newClient().NewEncoder(), [][]prompt.Message{asked.Messages}
		for range 300 {
			turn := []prompt.Message{{Role: prompt.User, Text: "More."}}
			if id := []string{"", "call_0", "functions.list:0", "abcdefghi"}[random.IntN(4)]; id != "" {
				turn = after(&run.Replied{Calls: []run.Proposed{{ID: id, Name: "bench_list", Arguments: "{}"}}}).Messages[2:]
			}
			turns = append(turns[:len(turns)-random.IntN(min(3, len(turns)))], turn)
			p := prompt.Prompt{Tools: offers[:min(2, random.IntN(12))], Messages: slices.Concat(turns...)}
			kept, fresh := encoder.Encode(m, p), newClient().NewEncoder().Encode(m, p)
			if !gjson.Valid(kept.Body.String()) || !reflect.DeepEqual(kept, fresh) {
				t.Fatalf("kept: %s\nnew:  %s", kept.Body, fresh.Body)
			}
		}
	}
}
