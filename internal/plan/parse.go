package plan

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Proposal is a planner's reply: a plan, or exactly one of the texts.
type Proposal struct {
	Plan
	Answer   string `json:"answer"`
	Question string `json:"question"`
	Decline  string `json:"decline"`
	Handover string `json:"handover"`
}

// HasPlan reports whether the proposal asks to do anything.
func (p Proposal) HasPlan() bool { return len(p.Steps)+len(p.Files) > 0 }

func (p Proposal) choices() (n int) {
	for _, chosen := range []bool{p.HasPlan(), p.Answer != "", p.Question != "", p.Decline != "", p.Handover != ""} {
		if chosen {
			n++
		}
	}
	return n
}

// maxStarts bounds the search, which is quadratic in a reply made of opening braces.
const maxStarts = 200

// Find returns the last proposal in a reply, whatever prose or fences surround it.
func Find(reply string) (found Proposal, err error) {
	err = errors.New("the reply holds no JSON object with steps, answer, question, decline or handover")
	for range maxStarts {
		start := strings.IndexByte(reply, '{')
		if start < 0 {
			break
		}
		reply = reply[start:]
		object, syntax := jsontext.NewDecoder(strings.NewReader(reply)).ReadValue()
		switch {
		case syntax == nil:
			if namesChoice(object) {
				found, err = Decode(object)
			}
			reply = reply[len(object):]
		case startsLikePlan(reply):
			// Looking inside a broken plan could take one of its limits for the whole.
			if errors.Is(syntax, io.ErrUnexpectedEOF) {
				return Proposal{}, errors.New("the JSON is cut off before its end")
			}
			found, err = Proposal{}, fmt.Errorf("the JSON is not valid: %w", syntax)
			reply = reply[skipped(syntax):]
		default:
			reply = reply[1:]
		}
	}
	return found, err
}

// Prose returns what stands before a proposal in a reply, or all of a reply that has none.
func Prose(reply string) string {
	if _, err := Find(reply); err == nil {
		reply, _, _ = strings.Cut(reply, "{")
		reply = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(reply), "json"), "```")
	}
	return strings.TrimSpace(reply)
}

// Whole returns the proposal that is all of a reply, but for a fence.
func Whole(reply string) (Proposal, bool) {
	reply = strings.TrimSpace(strings.TrimPrefix(strings.Trim(strings.TrimSpace(reply), "`"), "json"))
	if !strings.HasPrefix(reply, "{") {
		return Proposal{}, false
	}
	proposal, err := Decode([]byte(reply))
	return proposal, err == nil
}

func skipped(err error) int {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return max(1, int(syntax.ByteOffset))
	}
	return 1
}

var choiceKeys = []string{"steps", "files", "answer", "question", "decline", "handover"}

func namesChoice(object []byte) bool {
	var members map[string]jsontext.Value
	_ = json.Unmarshal(object, &members) // it was just read as an object
	return slices.ContainsFunc(choiceKeys, func(key string) bool { return members[key] != nil })
}

func startsLikePlan(text string) bool {
	first := strings.TrimSpace(text[1:])
	return strings.HasPrefix(first, `"summary"`) || strings.HasPrefix(first, `"steps"`)
}

// Decode reads one proposal. An unknown key is an error: a misspelt "limits" must not leave a step open.
func Decode(object []byte) (Proposal, error) {
	var p Proposal
	if err := json.Unmarshal(object, &p, json.RejectUnknownMembers(true)); err != nil {
		semantic, ok := errors.AsType[*json.SemanticError](err)
		switch {
		case !ok:
			return Proposal{}, fmt.Errorf("the JSON is not valid: %w", err)
		case errors.Is(err, json.ErrUnknownName):
			return Proposal{}, fmt.Errorf("%s is not a key of the plan format", semantic.JSONPointer)
		default:
			return Proposal{}, fmt.Errorf("%s has the wrong type", semantic.JSONPointer)
		}
	}
	if p.choices() != 1 {
		return Proposal{}, errors.New("give exactly one of: steps (at least one), answer, question, decline, handover")
	}
	return p, nil
}
