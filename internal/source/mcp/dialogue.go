package mcp

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"bridle/internal/tool"
)

// A dialogue is how far a server's questions about one call have got. It is kept in the task's log.
type dialogue struct {
	// Open starts with the question that has been put to the person.
	Open     []turn `json:"open,omitempty"`
	Answered []turn `json:"answered,omitempty"`
	// State is the server's own, to be sent back with the answers.
	State string `json:"state,omitempty"`
	// Held names the open call that waits for the answer, in a protocol that needs one.
	Held string `json:"held,omitempty"`
}

type turn struct {
	Key   string         `json:"key,omitempty"`
	Form  jsontext.Value `json:"form"`
	Reply jsontext.Value `json:"reply,omitempty"`
}

// maxQuestions bounds those in one reply.
const maxQuestions = 10

// inputRequired reads a result that asks for more.
func inputRequired(result []byte) (talk dialogue, err error) {
	talk.State = gjson.GetBytes(result, "requestState").Str
	for key, request := range gjson.GetBytes(result, "inputRequests").ForEach {
		if method := request.Get("method").Str; method != string(protocol.MethodElicitationCreate) {
			return talk, fmt.Errorf("the server asks for %.40q, which Bridle does not offer", method)
		} else if len(talk.Open) == maxQuestions {
			return talk, fmt.Errorf("the server asks more than %d questions at once", maxQuestions)
		}
		form, err := formOf([]byte(request.Get("params").Raw))
		if err != nil {
			return talk, err
		}
		talk.Open = append(talk.Open, turn{Key: key.Str, Form: form})
	}
	return talk, nil
}

// ask puts the first open question, after a note on what was wrong with the last answer.
func (d dialogue) ask(server, note string) tool.Response {
	state, _ := json.Marshal(d, jsontext.AllowInvalidUTF8(true)) // it holds only texts and valid JSON
	text := note + readForm(d.Open[0].Form).question(server)
	return tool.Response{Status: tool.NeedsInput, Text: text, Input: &tool.Input{Question: text, State: state, Begun: true}}
}

// resume takes in a person's answer. It returns a response instead if there is more to ask first.
func resume(server string, input *tool.Input) (talk dialogue, again *tool.Response) {
	if input == nil || json.Unmarshal(input.State, &talk) != nil || len(talk.Open) == 0 {
		return dialogue{}, nil
	}
	answered, err := talk.Open[0], error(nil)
	if answered.Reply, err = readForm(answered.Form).reply(input); err != nil {
		return talk, new(talk.ask(server, fmt.Sprintf("That answer does not fit: %v.\n\n", err)))
	}
	if talk.Open, talk.Answered = talk.Open[1:], append(talk.Answered, answered); len(talk.Open) > 0 {
		return talk, new(talk.ask(server, ""))
	}
	return talk, nil
}

// continuing adds the answers and the server's state to a request's params.
func (d dialogue) continuing(params []byte) []byte {
	var replies []byte
	for _, answered := range d.Answered {
		replies = member(replies, answered.Key, answered.Reply)
	}
	if replies != nil {
		params = member(slices.Clip(params), "inputResponses", object(replies))
	}
	if d.State != "" {
		params = member(slices.Clip(params), "requestState", quoted(d.State))
	}
	return params
}
