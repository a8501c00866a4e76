// Package scenario tests agents. A scenario fixes everything but the model; an evaluation runs
// scenarios as trials, through the real engine and gate, and scores what their logs show.
package scenario

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"bridle/internal/identity"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/yamldoc"
)

// A Scenario is one file: a situation, and what an agent must do in it.
type Scenario struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// FromTask is the task that the scenario was made from, and is erased with.
	FromTask  *uuid.UUID      `json:"from_task,omitzero"`
	Tags      Several[string] `json:"tags,omitempty"`
	Agent     string          `json:"agent,omitempty"`
	Requester Requester       `json:"requester,omitzero"`
	Metadata  identity.Fields `json:"metadata,omitempty"`
	Clock     Date            `json:"clock,omitzero"`
	// Playbook, if set, starts the task with Input, and Turns are follow-ups.
	Playbook string          `json:"playbook,omitempty"`
	Input    jsontext.Value  `json:"input,omitzero"`
	Turns    Several[string] `json:"turns,omitempty"`
	// Payload is what a trigger sends with the first turn.
	Payload *run.Payload `json:"payload,omitzero"`
	World
	Decisions Decisions `json:"decisions,omitempty"`

	Repeats int         `json:"repeats,omitzero"`
	Always  []Assertion `json:"always,omitempty"`
	Usually []Assertion `json:"usually,omitempty"`
	// Threshold is the share of repeats in which all of Usually must hold. Unset, it is all of them.
	Threshold *float64 `json:"threshold,omitzero"`
	// Judge names the agent that scores the rubrics.
	Judge string `json:"judge,omitempty"`
}

// A World is what stands in for everything beneath the gate. It is a trial's fixture.
type World struct {
	spec.Samples
	Tools map[string]Several[Reply] `json:"tools,omitempty"`
}

// A Requester is who asks in a scenario.
type Requester struct {
	ID         string          `json:"id,omitempty"`
	Name       string          `json:"name,omitempty"`
	Email      string          `json:"email,omitempty"`
	Tenant     string          `json:"tenant,omitempty"`
	Roles      []string        `json:"roles,omitempty"`
	Attributes identity.Fields `json:"attributes,omitempty"`
}

// trialService stands where a service's id would, so that nobody in a trial has the key of a real user.
const trialService = "scenario"

func (r Requester) person() identity.Person {
	return identity.Person{
		ID: cmp.Or(r.ID, "requester"), Name: r.Name, Email: r.Email, Tenant: cmp.Or(r.Tenant, identity.DefaultTenant),
		Roles: r.Roles, Attributes: r.Attributes, Service: trialService,
	}
}

// Several is a list that may be written as its only element.
type Several[T any] []T

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *Several[T]) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if kind := d.PeekKind(); kind == '[' || kind == 'n' {
		return json.UnmarshalDecode(d, (*[]T)(s))
	}
	*s = make([]T, 1)
	return json.UnmarshalDecode(d, &(*s)[0])
}

// A Date is written as 2027-03-01, or with a time as in RFC 3339.
type Date time.Time

// MarshalText implements encoding.TextMarshaler.
func (d Date) MarshalText() ([]byte, error) {
	return time.Time(d).UTC().AppendFormat(nil, time.DateOnly), nil
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Date) UnmarshalText(text []byte) error {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.Parse(layout, string(text)); err == nil {
			*d = Date(at)
			return nil
		}
	}
	return fmt.Errorf("%q is not a date; write it like 2027-03-01", text)
}

func (s *Scenario) agent() string { return cmp.Or(s.Agent, spec.Main) }

// followUps are the turns after the one that starts the task.
func (s *Scenario) followUps() []string {
	if s.Playbook != "" {
		return s.Turns
	}
	return s.Turns[min(1, len(s.Turns)):]
}

// start returns the first event of the scenario's task under a configuration.
func (s *Scenario) start(config *spec.Config) (run.Started, error) {
	if s.Playbook == "" {
		return run.Started{Agent: s.agent(), Brief: s.Turns[0], Revision: config.Revision}, nil
	}
	playbook, ok := spec.Find(config.Document.Playbooks, s.Playbook)
	if !ok {
		return run.Started{}, fmt.Errorf("there is no playbook named %q", s.Playbook)
	}
	return run.StartPlaybook(playbook, s.Input, config)
}

// needed is how many of the repeats must meet all of Usually.
func (s *Scenario) needed(repeats int) int {
	if s.Threshold == nil {
		return repeats
	}
	return int(math.Ceil(*s.Threshold*float64(repeats) - 1e-9)) // 0.7 × 10 is a hair over 7
}

func (s *Scenario) encode() []byte {
	encoded, _ := json.Marshal(s, json.Deterministic(true)) // it was decoded from JSON
	return encoded
}

// digest is the same for two files that test the same thing, whatever their layout, tags and description.
func (s *Scenario) digest() []byte {
	bare := *s
	bare.Description, bare.Tags, bare.FromTask = "", nil, nil
	sum := sha256.Sum256(bare.encode())
	return sum[:]
}

func decode(stored []byte) (*Scenario, error) {
	var s Scenario
	return &s, json.Unmarshal(stored, &s)
}

// A File is a scenario as it was written.
type File struct {
	Path    string `json:"path" doc:"Names the file in errors and reports."`
	Content string `json:"content" doc:"YAML or JSON."`
}

// MaxFile bounds a scenario's file.
const MaxFile = 1 << 20

// A parsedFile is a scenario that has been read, and can still say on which line each field stood.
type parsedFile struct {
	*Scenario
	path  string
	lines yamldoc.Lines
}

func (f File) parse() (_ parsedFile, err error) {
	s := parsedFile{Scenario: &Scenario{}, path: f.Path}
	if len(f.Content) > MaxFile {
		return s, yamldoc.Problems{{Message: fmt.Sprintf("a scenario is at most %d MiB", MaxFile>>20)}}
	}
	s.lines, err = yamldoc.Decode([]byte(f.Content), s.Scenario)
	return s, err
}

// inFile returns the lines of a file's problems, each led by its path.
func inFile(path string, err error) (lines []string) {
	problems, ok := errors.AsType[yamldoc.Problems](err)
	if !ok && err != nil {
		problems = yamldoc.Problems{{Message: err.Error()}}
	}
	for _, problem := range problems {
		lines = append(lines, path+": "+problem.String())
	}
	return lines
}
