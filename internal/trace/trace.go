// Package trace holds the use cases that read a task's log as a record.
package trace

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
)

// Reader is the role by which an admin lets someone read the traces of the tasks that they can see.
const Reader = "trace_reader"

// A Service holds the use cases.
type Service struct {
	Journal *journal.Journal
}

// MayRead reports whether p may read the trace of a task that p can see.
func MayRead(p identity.Person, tenant string) bool {
	return p.HasAny(tenant, identity.Admin, identity.Auditor, Reader)
}

// Open returns a task's whole log.
func (s *Service) Open(ctx context.Context, by identity.Person, task uuid.UUID) (*journal.Log, error) {
	log, err := s.Journal.Open(ctx, task)
	if err == nil && (!log.Task.VisibleTo(by) || !MayRead(by, log.Task.Requester.Tenant)) {
		return nil, fault.NotFound("task")
	}
	return log, err
}

// An Event is one entry of a task's log.
type Event struct {
	Run  int            `json:"run" doc:"From 1, in the order that runs started; 0 for the task as a whole."`
	Seq  int            `json:"seq"`
	At   time.Time      `json:"at"`
	Kind string         `json:"kind"`
	Data jsontext.Value `json:"data"`
}

const eventsPerPage = 2000

// Events lists a task's events, those of its child runs included.
func (s *Service) Events(ctx context.Context, by identity.Person, task uuid.UUID, cursor string) (page journal.Page[Event], err error) {
	log, err := s.Open(ctx, by, task)
	if err != nil {
		return page, err
	}
	after, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || after < 0 || after > len(log.Records) {
		return page, fault.Invalid("That is not a cursor of this list.")
	}
	records := log.Records[after:]
	if len(records) > eventsPerPage {
		records, page.Next = records[:eventsPerPage], strconv.Itoa(after+eventsPerPage)
	}
	for _, record := range records {
		data, err := json.Marshal(record.Event)
		if err != nil {
			return page, err
		}
		page.Items = append(page.Items, Event{record.Run, record.Seq, record.At, record.Event.Kind(), data})
	}
	return page, nil
}

// Request returns the body of the task's n-th model request, byte for byte.
func (s *Service) Request(ctx context.Context, by identity.Person, task uuid.UUID, n int) ([]byte, error) {
	log, err := s.Open(ctx, by, task)
	if err != nil {
		return nil, err
	}
	if n < 1 || n > len(log.Task.Requests) {
		return nil, fault.NotFound("model request")
	}
	return log.Task.Requests[n-1].Bytes()
}
