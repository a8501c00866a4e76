package model_test

import (
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"bridle/internal/model"
	"bridle/internal/prompt"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/splice"
	"bridle/internal/value"
)

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }
func delta(members string) string  { return `{"choices":[{"delta":{` + members + `}}]}` }
func call(members string) string   { return delta(`"tool_calls":[{` + members + `}]`) }
func text(content string) string   { return delta(`"content":` + string(value.Encode(content))) }

func outcome(reply *run.Replied, err *run.ModelError) string {
	if err != nil {
		return map[bool]string{true: "retryable", false: "terminal"}[err.Retryable]
	}
	words := reply.Text
	for _, c := range reply.Calls {
		words += fmt.Sprintf("%s%s;", c.Name, c.Arguments)
	}
	return words
}

func TestRulesOfTheStream(t *testing.T) {
	const done, lookup = "[DONE]", `"function":{"name":"bench_lookup","arguments":"{\"id\":1}"}`
	for name, c := range map[string][2]string{
		"two calls with no id, the first empty": {events(call(`"function":{"name":"bench_list"}`), call(lookup), done), `bench_list{};bench_lookup{"id":1};`},
		"a name in pieces":                      {events(call(`"id":"a","function":{"name":"bench_"}`), call(`"function":{"name":"list"}`), done), `bench_list{};`},
		"interleaved, negative indexes": {events(call(`"index":-1,"id":"a","function":{"name":"bench_lookup","arguments":"{\"id\""}`),
			call(`"index":-2,"id":"a",`+lookup), call(`"index":-1,"id":"","function":{"arguments":":2}"}`), call(`"index":5`), done), `bench_lookup{"id":2};bench_lookup{"id":1};`},
		"arguments that are a number":   {events(call(`"function":{"name":"bench_list","arguments":5}`), done), "retryable"},
		"an empty error":                {events(`{"error":{},"choices":[{"delta":{"content":"hi"}}]}`, done), "hi"},
		"an error on the choice":        {events(`{"choices":[{"finish_reason":"error","error":{"code":402,"message":"pay"}}]}`), "terminal"},
		"an error event of many lines":  {"event: error\ndata: {\"code\":\ndata: 403}\n\n", "terminal"},
		"an error event named last":     {events(text("hi")) + "data: {\"message\":\"oops\"}\nevent: error\n\n" + events(done), "retryable"},
		"an error event in plain words": {"event: error\ndata: overloaded", "retryable"},
		"an error after the finish":     {events(`{"choices":[{"delta":{"content":"hi"},"finish_reason":"stop"}]}`, `{"error":{"message":"oops"}}`), "retryable"},
		"tool_use_failed":               {events(`{"error":{"code":"tool_use_failed","status_code":400}}`), "retryable"},
		"an overflow labelled 429":      {events(`{"error":{"code":429,"message":"maximum context length is 8192"}}`), "terminal"},
		"a limit on tokens a minute":    {events(`{"error":{"code":429,"message":"Too many tokens, wait"}}`), "retryable"},
		"a filter, then stop":           {events(`{"choices":[{"finish_reason":"content_filter"}]}`, `{"choices":[{"finish_reason":"stop"}]}`), "terminal"},
		"a closing tag inside a call":   {events(text(`<tool_call>{"name":"bench_list","arguments":{"a":"</tool_call>"}}</tool_call>`), done), `bench_list{"a":"</tool_call>"};`},
		"typed markup":                  {events(text("<tool_call><function=bench_lookup>\n<parameter=id>\n7\n</parameter>\n</function></tool_call>"), done), `bench_lookup{"id":7};`},
		"markup that is not closed":     {events(text("<tool_call><function=bench_lookup><parameter=id>7</function></tool_call>"), done), "retryable"},
		"a tool that was not offered":   {events(text(`<tool_call>{"name":"x"}</tool_call>`), done), `<tool_call>{"name":"x"}</tool_call>`},
	} {
		if got := outcome(complete(t, &spec.Model{}, streaming([]byte(c[0]), 7))); got != c[1] {
			t.Errorf("%s: got %s, want %s", name, got, c[1])
		}
	}
}

func TestThinkingIsNotStreamedAsText(t *testing.T) {
	server := httptest.NewServer(streaming([]byte(events(text("<th"), text("ink>private</thi"), text("nk>Hel"), text("lo"), "[DONE]")), 99))
	defer server.Close()
	shown := ""
	reply, _ := newClient().Complete(t.Context(), &model.Request{Model: spec.Model{BaseURL: server.URL}, OnText: func(s string) { shown += s }})
	if shown != "Hello" || reply.Reasoning != "private" {
		t.Errorf("showed %q of %+v", shown, reply)
	}
}

func TestResponses(t *testing.T) {
	item := func(members string) string { return `{"type":"response.output_item.done","item":{` + members + `}}` }
	lookup := item(`"type":"function_call","call_id":"c1","name":"bench_lookup","arguments":"{\"id\":1}"`)
	for stream, want := range map[string]string{
		events(lookup, "[DONE]"): "retryable",
		events(lookup, `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}`): "terminal",
		events(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"oops"}}}`):                "retryable",
		events(`{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":"no"}}}`):                "terminal",
		events(`{"type":"error","code":"context_length_exceeded","message":"long"}`):                                      "terminal",
		events(`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"text":"hi"}]}]}}`):      "hi",
	} {
		if got := outcome(complete(t, &spec.Model{API: spec.Responses}, streaming([]byte(stream), 7))); got != want {
			t.Errorf("%s: got %s, want %s", stream, got, want)
		}
	}

	m := spec.Model{API: spec.Responses, Prices: spec.Prices{Input: 2, Cached: 0.5, Output: 10}}
	reply, err := complete(t, &m, streaming([]byte(events(
		item(`"type":"reasoning","id":"r1","status":"completed","encrypted_content":"sealed","summary":[{"text":"Hmm."}]`),
		item(`"type":"message","phase":"commentary","content":[{"text":"Looking."}]`), lookup,
		`{"type":"response.completed","response":{"usage":{"input_tokens":1000,"input_tokens_details":{"cached_tokens":600},"output_tokens":100}}}`)), 1))
	if err != nil || reply.Reasoning != "Hmm." || math.Abs(reply.Usage.Cost-0.0021) > 1e-12 {
		t.Fatalf("got %+v (%v)", reply, err)
	}
	const back = `{"encrypted_content":"sealed","id":"r1","summary":[{"text":"Hmm."}],"type":"reasoning"},` +
		`{"type":"message","role":"assistant","content":[{"type":"output_text","annotations":[],"text":"Looking."}],"phase":"commentary"},` +
		`{"type":"function_call","call_id":"c1","name":"bench_lookup","arguments":"{\"id\":1}"},{"type":"function_call_output","call_id":"c1","output":"done"}]`
	if got := gjson.Get(newClient().NewEncoder().Encode(m, after(reply)).Body.String(), "input").Raw; !strings.HasSuffix(got, back) {
		t.Errorf("it goes back as %s", got)
	}
	if m.Model = "another"; strings.Contains(newClient().NewEncoder().Encode(m, after(reply)).Body.String(), "sealed") {
		t.Error("the reasoning goes to another model")
	}
}

func TestPresetsShapeTheRequest(t *testing.T) {
	foreign := after(&run.Replied{Calls: []run.Proposed{{ID: "call_from_elsewhere", Name: "bench_list", Arguments: "{}"}}})
	foreign.JSON, foreign.Tools = true, nil
	foreign.Messages = append(foreign.Messages, prompt.Message{Role: prompt.User, Text: "More."}, prompt.Message{Role: prompt.Assistant, Text: "Done."})
	for _, c := range []struct {
		model      spec.Model
		path, want string
	}{
		{spec.Model{MaxOutputTokens: 9, Parameters: []byte(`{"seed": 1}`)}, "[max_tokens,seed,response_format]", `[9,1]`},
		{spec.Model{MaxOutputTokens: 9, BaseURL: "https://api.openai.com/v1"}, "[max_tokens,max_completion_tokens,response_format.type]", `[9,"json_object"]`},
		{spec.Model{MaxOutputTokens: 9, Preset: "openai", API: spec.Responses}, "[max_output_tokens,store,text.format.type]", `[9,false,"json_object"]`},
		{spec.Model{Preset: "mistral"}, "[stream_options,messages.2.tool_calls.0.id,messages.3.tool_call_id]", `["cc44d6e7d","cc44d6e7d"]`},
		{spec.Model{Model: "mistralai/Devstral-2"}, "messages.#.role", `["system","user","assistant","tool","assistant","user","assistant"]`},
		{spec.Model{Effort: "high"}, "[reasoning_effort,reasoning]", `["high"]`},
		{spec.Model{Effort: "high", Preset: "openrouter"}, "[reasoning_effort,reasoning]", `[{"effort":"high"}]`},
		{spec.Model{API: spec.Responses, Parameters: []byte(`{"reasoning_effort":"low","reasoning":{"summary":"auto"}}`)}, "[reasoning_effort,reasoning]", `[{"effort":"low","summary":"auto"}]`},
		{spec.Model{API: spec.Anthropic}, "[max_tokens,thinking,output_config]", `[32000]`},
		{spec.Model{API: spec.Anthropic, Effort: "max", MaxOutputTokens: 9}, "[max_tokens,thinking.type,output_config]", `[9,"adaptive",{"effort":"max"}]`},
		{spec.Model{API: spec.Anthropic, Effort: "low", Parameters: []byte(`{"thinking":{"type":"enabled"}}`)}, "thinking", `{"type":"enabled"}`},
		{spec.Model{Preset: "gemini"}, "messages.2.tool_calls.0.extra_content.google.thought_signature", `"skip_thought_signature_validator"`},
		{spec.Model{Preset: "deepseek"}, "messages.#.reasoning_content", `["",""]`},
	} {
		body := newClient().NewEncoder().Encode(c.model, foreign).Body.String()
		if got := gjson.Get(body, c.path).Raw; got != c.want || !gjson.Valid(body) {
			t.Errorf("%s is %s in %s", c.path, got, body)
		}
	}
}

func TestEachRequestStartsAsTheOneBefore(t *testing.T) {
	for _, api := range []spec.API{spec.Chat, spec.Responses} {
		m, encoder, p, before := spec.Model{API: api}, newClient().NewEncoder(), prompt.Prompt{Tools: offers}, ""
		for _, role := range []prompt.Role{prompt.System, prompt.User, prompt.Assistant, prompt.User} {
			p.Messages = append(p.Messages, prompt.Message{Role: role, Text: "Text"})
			body := encoder.Encode(m, p).Body.String()
			if !strings.HasPrefix(body, before) || body != newClient().NewEncoder().Encode(m, p).Body.String() || !gjson.Valid(body) {
				t.Fatalf("%s does not continue %s", body, before)
			}
			before, _, _ = strings.Cut(body, `],"tools"`)
		}
	}
}

func TestAKeyGoesOnlyToItsAddress(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	_, err := complete(t, &spec.Model{Preset: "azure", APIKey: "k", BaseURL: "/openai/v1/?api-version=preview"}, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Api-Key") != "k" || r.URL.String() != "/openai/v1/chat/completions?api-version=preview" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
	})
	if err == nil || err.Retryable || !strings.Contains(err.Cause, "redirects") {
		t.Errorf("got %+v", err)
	}
}

func TestReasoningGoesBackUnderTheNameItCameIn(t *testing.T) {
	m := spec.Model{Preset: "ollama"}
	reply, _ := complete(t, &m, streaming([]byte(events(delta(`"reasoning":"One "`), delta(`"reasoning":"look."`), text("hi"), "[DONE]")), 7))
	if got := gjson.Get(newClient().NewEncoder().Encode(m, after(reply)).Body.String(), "messages.2.reasoning").Str; got != "One look." {
		t.Errorf("it goes back as %q", got)
	}
}

func BenchmarkEncodeAStep(b *testing.B) {
	p, encoder := prompt.Prompt{Tools: offers}, newClient().NewEncoder()
	for range 20 {
		p.Messages = append(p.Messages, prompt.Message{Role: prompt.Tool, CallID: "abcdefghi", Text: strings.Repeat("result ", 300)})
	}
	shorter := prompt.Prompt{Tools: offers, Messages: p.Messages[:19]}
	for b.Loop() {
		encoder.Encode(spec.Model{}, shorter)
		encoder.Encode(spec.Model{}, p)
	}
}

func TestAGrammarServerGetsOpenObjects(t *testing.T) {
	p := prompt.Prompt{Tools: []run.Offer{{Parameters: []byte(`{"properties":{"properties":{"default":{"$ref":"x"},"properties":{},"type":"object"}}}`)}}}
	body := newClient().NewEncoder().Encode(spec.Model{Preset: "llamacpp"}, p).Body.String()
	if got := gjson.Get(body, "tools.0.function.parameters").Raw; got != `{"properties":{"properties":{"type":"object"}}}` {
		t.Errorf("got %s", got)
	}
}

func TestAKeptConnectionThatWasClosedCostsNoAttempt(t *testing.T) {
	var used sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, again := used.LoadOrStore(r.RemoteAddr, true); again {
			connection, _, _ := http.NewResponseController(w).Hijack()
			_ = connection.Close()
			return
		}
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write([]byte(events(text("hi"), "[DONE]")))
	}))
	defer server.Close()
	client := newClient()
	for _, size := range []int{2, 2, 2, 16 << 20, 16 << 20, 16 << 20} { // a long one is still being written when the connection closes
		if _, err := client.Complete(t.Context(), &model.Request{Model: spec.Model{BaseURL: server.URL}, Body: splice.Body{strings.Repeat(" ", size)}}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestEmbeddingsReachAServerAsRequestsDo(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Api-Key") != "k" || r.URL.String() != "/openai/v1/embeddings?api-version=preview" {
			t.Errorf("got %s with %v", r.URL, r.Header)
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"data": [{"index": 0, "embedding": [1]}]}`))
	}))
	defer server.Close()
	m := spec.Model{Preset: "azure", APIKey: "k", BaseURL: server.URL + "/openai/v1/embeddings?api-version=preview"}
	if _, err := newClient().Embed(t.Context(), m, []string{"a"}); err != nil {
		t.Error(err)
	}
}
