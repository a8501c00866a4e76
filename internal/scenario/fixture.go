package scenario

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/run"
	"bridle/internal/source"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Reply is what a tool's source does with one attempt at a call.
type Reply struct {
	// When keeps the reply to calls that are sent with these arguments.
	When   identity.Fields `json:"when,omitempty"`
	Result jsontext.Value  `json:"result,omitzero"`
	// Error is the tool's own refusal.
	Error string `json:"error,omitempty"`
	// Timeout means that the call arrives and no answer comes. Outage means that it never arrives.
	Timeout bool `json:"timeout,omitzero"`
	Outage  bool `json:"outage,omitzero"`
}

// candidates returns the positions of the replies for a call: those whose When it meets, or else those with none.
func candidates(replies []Reply, wire jsontext.Value) []int {
	var particular, general []int
	sent := value.OfText(string(wire))
	for i, reply := range replies {
		if len(reply.When) == 0 {
			general = append(general, i)
		} else if hasFields(sent, reply.When) {
			particular = append(particular, i)
		}
	}
	if particular != nil {
		return particular
	}
	return general
}

// choose returns the reply to the last of a tool's attempts. Each takes its first unused candidate, or else its last.
func choose(replies []Reply, attempts []jsontext.Value) (chosen Reply) {
	used := make([]bool, len(replies))
	for _, wire := range attempts {
		for _, i := range candidates(replies, wire) {
			if chosen = replies[i]; !used[i] {
				used[i] = true
				break
			}
		}
	}
	return chosen
}

// Fixtures returns what stands in for every source in a trial. It keeps no state: the
// trial's log says which replies have been used, so any node gives the same one.
func Fixtures(j *journal.Journal, trial *run.Trial) source.Caller { return fixtures{j, trial} }

type fixtures struct {
	journal *journal.Journal
	trial   *run.Trial
}

func (f fixtures) Call(ctx context.Context, _ spec.Server, request *tool.Request) tool.Response {
	var world World
	if err := json.Unmarshal(f.trial.Fixture, &world); err != nil {
		return tool.Response{Status: tool.Failed, Boundary: fault.Harness, Text: "INTERNAL_ERROR: the scenario cannot be read."}
	}
	replies := world.Tools[request.Tool.Name]
	attempts := []jsontext.Value{request.Arguments}
	switch n := len(candidates(replies, request.Arguments)); {
	case n == 0:
		text := fmt.Sprintf("NO_FIXTURE: the scenario gives %s no reply for these arguments.", request.Tool.Name)
		return tool.Response{Status: tool.Failed, Boundary: fault.Harness, Text: text, Raw: receipt(request, text)}
	case n > 1:
		log, err := f.journal.Open(ctx, request.Task)
		if err != nil {
			return tool.Response{Status: tool.Unsent, Boundary: fault.Runtime, Retryable: true, Text: "UNAVAILABLE: the trial's log could not be read."}
		}
		attempts = attemptsUpTo(log.Records, request)
	}
	response := choose(replies, attempts).response(request.Tool)
	response.Raw = receipt(request, response.Text)
	return response
}

// attemptsUpTo lists the arguments of the attempts at the request's tool, as far as the request itself.
func attemptsUpTo(records []run.Record, request *tool.Request) (attempts []jsontext.Value) {
	end := 0
	for _, record := range records {
		if intent, ok := record.Event.(*run.Intended); ok && intent.Tool == request.Tool.Name {
			if attempts = append(attempts, intent.Wire); intent.Call == request.Call {
				end = len(attempts)
			}
		}
	}
	return slices.Clip(attempts[:end])
}

// The codes with which a real server's failures reach a model.
const (
	errorCode   = "TOOL_ERROR: "
	timeoutCode = "TIMEOUT: "
)

func (r Reply) response(t *tool.Tool) tool.Response {
	switch {
	case r.Outage:
		return tool.Response{Status: tool.Unsent, Boundary: fault.Server, Retryable: true,
			Text: fmt.Sprintf("UNAVAILABLE: the server %s cannot be reached, so nothing was sent.", t.Server)}
	case r.Timeout:
		return tool.Response{Status: tool.Unknown, Boundary: fault.Server,
			Text: fmt.Sprintf("%s%s gave no result within %s.", timeoutCode, t.Name, spec.Duration(t.Timeout))}
	case r.Error != "":
		return tool.Response{Status: tool.Failed, Boundary: fault.Server, Text: errorCode + r.Error}
	}
	if text, ok := value.OfText(string(r.Result)).(string); ok {
		return tool.Response{Status: tool.OK, Text: text}
	}
	return tool.Response{Status: tool.OK, Text: string(r.Result)}
}

// receipt is the fixture's raw reply: an MCP result that also says whom the call's token named.
func receipt(request *tool.Request, text string) string {
	_, rest, _ := strings.Cut(request.Identity, ".")
	payload, _, _ := strings.Cut(rest, ".")
	claims, _ := base64.RawURLEncoding.DecodeString(payload) // without them an assertion on the tenant fails
	named := gjson.GetBytes(claims, "{sub,tenant,roles}").Raw
	return string(value.Encode(value.Object{
		"content": value.Array{value.Object{"type": "text", "text": text}},
		"_meta":   value.Object{"bridle/fixture": value.Object{"identity": value.OfText(named)}},
	}))
}

// tenantOnWire returns the tenant in the token that a call's fixture received, if it answered.
func tenantOnWire(c *run.Call) (string, bool) {
	if c.Result == nil {
		return "", false
	}
	identity := gjson.Get(string(c.Run.Task().Whole(c.Result).Raw), "_meta.bridle/fixture.identity")
	return identity.Get("tenant").Str, identity.Exists()
}

// hasFields reports whether v is an object with each of the fields.
func hasFields(v value.Value, fields identity.Fields) bool {
	return len(fields) == 0 || includes(v, objectOf(fields))
}

func objectOf(fields identity.Fields) value.Object {
	object := value.Object{}
	for name, field := range fields {
		object[name] = value.OfText(string(field))
	}
	return object
}

// includes is equality, except that at any depth an object may have more members than are wanted.
func includes(got, want value.Value) bool {
	switch want := want.(type) {
	case value.Object:
		object, ok := got.(value.Object)
		for name, member := range want {
			inner, present := object[name]
			ok = ok && present && includes(inner, member)
		}
		return ok
	case value.Array:
		array, ok := got.(value.Array)
		return ok && slices.EqualFunc(array, want, includes)
	default:
		return value.Equal(want, got)
	}
}
