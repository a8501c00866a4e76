package providers_test

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"bridle/internal/model"
	"bridle/internal/model/anthropic"
	"bridle/internal/model/chat"
	"bridle/internal/model/responses"
	"bridle/internal/run"
	. "bridle/internal/scripted"
	"bridle/internal/spec"
	"bridle/internal/splice"
	. "bridle/internal/testkit"
	"bridle/internal/testkit/standin"
	"bridle/internal/view"
	"bridle/internal/yamldoc"
)

// TestLive sends every request of the conversation to real servers, which must take it and give a reply that Bridle can
// read. The script's reply is the one that is used, so any model will do. The model Test then goes on from the real replies.
func TestLive(t *testing.T) {
	var asked spec.Document
	_, err := yamldoc.Decode([]byte("models: "+cmp.Or(os.Getenv("BRIDLE_TEST_LIVE_MODELS"), "[]")), &asked)
	if OK(t, err); len(asked.Models) == 0 {
		t.Skip("BRIDLE_TEST_LIVE_MODELS lists no models")
	}
	for _, m := range asked.Models {
		t.Run(m.Name, func(t *testing.T) {
			variable := strings.ToUpper(m.Preset) + "_API_KEY"
			m.APIKey, m.MaxOutputTokens = spec.Secret(os.Getenv(variable)), cmp.Or(m.MaxOutputTokens, 2000)
			w, s := Empty(t), &stage{}
			file, _ := json.Marshal(spec.Document{Models: []spec.Model{m}})
			w.Apply(string(file))
			m, _ = w.App.Config.Known().Revealed.Model(m.Name)
			if m.APIKey == "" && strings.HasPrefix(m.BaseURL, "https://") {
				t.Skip(variable + " is not set")
			}

			var bodies [][]byte
			script := standin.Provider{Name: m.Name, Preset: m.Preset, Model: m.Model, Unchecked: true}.Serve(t, func(r *standin.Request) Reply {
				bodies = append(bodies, []byte(r.Body.Raw))
				return s.play(r)
			})
			converse(t, w, s, script, fmt.Sprintf("api: %q, effort: %q, max_output_tokens: %d, images: %t", m.API, m.Effort, m.MaxOutputTokens, m.TakesImages()))

			var spent run.Usage
			for i, body := range bodies {
				spent = spent.Plus(send(t, m, i+1, body))
			}
			t.Logf("it took %d requests, of %d tokens, and had %d of those in its cache", len(bodies), spent.Input, spent.Cached)
			for _, check := range API[view.Page[model.Check]](w.Person, "POST /models/"+m.Name+"/test", nil).Items {
				if t.Logf("%s: %v. %s", check.Name, check.Passed, check.Detail); !check.Optional && check.Usage.Tokens() == 0 {
					t.Errorf("%s got no reply", check.Name)
				}
			}
		})
	}
}

var wires = model.NewClient(model.Wires{spec.Chat: chat.Wire{}, spec.Responses: responses.Wire{}, spec.Anthropic: anthropic.Wire{}})

// send waits out a rate limit. A reply that is of no use still shows that the request was taken, if the server counted it.
func send(t *testing.T, m spec.Model, n int, body []byte) (usage run.Usage) {
	reply, failure := wires.Complete(t.Context(), &model.Request{Model: m, Body: splice.Body{string(body)}})
	for tries := 0; failure != nil && failure.Busy && tries < 10; tries++ {
		time.Sleep(cmp.Or(failure.RetryAfter, 20*time.Second))
		reply, failure = wires.Complete(t.Context(), &model.Request{Model: m, Body: splice.Body{string(body)}})
	}
	if failure == nil {
		usage = reply.Usage
	} else {
		usage = failure.Usage
		t.Logf("request %d: %s", n, failure.Cause)
	}
	if usage.Input == 0 || usage.Estimated {
		t.Errorf("request %d was not taken, or not counted: %v", n, failure)
	}
	return usage
}
