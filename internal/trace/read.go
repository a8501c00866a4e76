package trace

import (
	"cmp"
	"context"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/run"
	"bridle/internal/trace/explain"
	"bridle/internal/view"
)

// An Event is one entry of a task's log.
type Event struct {
	Run  int            `json:"run" doc:"From 1, in the order that runs started; 0 for the task as a whole."`
	Seq  int            `json:"seq"`
	At   time.Time      `json:"at"`
	Kind string         `json:"kind"`
	Data jsontext.Value `json:"data"`
}

// Pages are large, since each folds the whole log.
const (
	eventsPerPage = 10_000
	bytesPerPage  = 16 << 20
)

// Events lists a task's events, those of its child runs included.
func (s *Service) Events(ctx context.Context, by identity.Person, r Reading, cursor string) (page view.Page[Event], err error) {
	t, err := s.Open(ctx, by, r)
	if err != nil {
		return page, err
	}
	after, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || after < 0 || after > len(t.Records) {
		return page, fault.Invalid("That is not a cursor of this list.")
	}
	for size := 0; after < len(t.Records); after++ {
		if len(page.Items) == eventsPerPage || size > bytesPerPage {
			page.Next = strconv.Itoa(after)
			break
		}
		event := EventOf(t, t.Records[after])
		page.Items, size = append(page.Items, event), size+len(event.Data)
	}
	return page, t.Err()
}

// EventOf returns one of a trace's records as the API gives it, masked.
func EventOf(t *explain.Trace, record run.Record) Event {
	return Event{record.Run, record.Seq, record.At, run.KindOf(record.Event), t.EventJSON(record.Event)}
}

// Request returns the body of the task's n-th model request, byte for byte but for what is masked.
func (s *Service) Request(ctx context.Context, by identity.Person, r Reading, n int) ([]byte, error) {
	t, err := s.Open(ctx, by, r)
	if err != nil {
		return nil, err
	}
	if n < 1 || n > len(t.Task.Requests) {
		return nil, fault.NotFound("model request")
	}
	return t.Body(t.Task.Requests[n-1])
}

// An Explanation is a trace as a person reads it.
type Explanation struct {
	Task     uuid.UUID        `json:"task"`
	Title    string           `json:"title"`
	Masked   bool             `json:"masked" doc:"Whether the tenant's masked fields were hidden."`
	Timeline []*explain.Row   `json:"timeline"`
	Triage   []explain.Triage `json:"triage" doc:"One for each root run: the request, and each follow-up or retry."`
}

// Explain returns a task's timeline and triage.
func (s *Service) Explain(ctx context.Context, by identity.Person, r Reading) (Explanation, error) {
	t, err := s.Open(ctx, by, r)
	if err != nil {
		return Explanation{}, err
	}
	return explanationOf(t), t.Err()
}

func explanationOf(t *explain.Trace) Explanation {
	timeline := t.Timeline()
	e := Explanation{Task: t.Task.ID, Title: t.Title(), Masked: t.Mask != nil, Timeline: timeline.Rows}
	for _, root := range t.Task.Roots() {
		e.Triage = append(e.Triage, timeline.Triage(root))
	}
	return e
}

// Export returns a function that writes a whole trace as one JSON file.
func (s *Service) Export(ctx context.Context, by identity.Person, r Reading) (func(io.Writer) error, error) {
	t, err := s.Open(ctx, by, r)
	if err != nil {
		return nil, err
	}
	event := func(e *jsontext.Encoder, record run.Record) error {
		return cmp.Or(json.MarshalEncode(e, EventOf(t, record)), t.Err())
	}
	body := func(e *jsontext.Encoder, q *run.Request) error { // as a string, which keeps its bytes whatever reformats the file
		body, err := t.Body(q)
		return cmp.Or(err, e.WriteToken(jsontext.String(string(body))))
	}
	return func(w io.Writer) error {
		return json.MarshalWrite(w, struct {
			Explanation
			Events   streamed[run.Record]   `json:"events"`
			Requests streamed[*run.Request] `json:"model_requests"`
		}{explanationOf(t), streamed[run.Record]{t.Records, event}, streamed[*run.Request]{t.Task.Requests, body}}, jsontext.AllowInvalidUTF8(true))
	}, audit.Record(ctx, db.New(s.Pool), audit.Entry{Tenant: t.Task.Requester.Tenant, By: by.Ref(), Action: "trace.exported", Subject: r.Task.String()})
}

// streamed is an array whose elements are made one at a time, since together they can be far larger than the log.
type streamed[T any] struct {
	items []T
	write func(*jsontext.Encoder, T) error
}

// MarshalJSONTo implements json.MarshalerTo.
func (s streamed[T]) MarshalJSONTo(e *jsontext.Encoder) error {
	if err := e.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for _, item := range s.items {
		if err := s.write(e, item); err != nil {
			return err
		}
	}
	return e.WriteToken(jsontext.EndArray)
}
