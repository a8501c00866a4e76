// Package journal keeps each task's log. Append is the only way to add to one, and the only source
// of an Intent.
package journal

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"bridle/internal/identity"
	"bridle/internal/run"
)

// A Log is one task's events and the state that they add up to, as one goroutine holds them. Add stages
// more events: they change that state at once, and reach the database with Append.
type Log struct {
	Task    *run.Task
	Records []run.Record
	Facts   run.Facts
	// ByWorker is true if a worker holds the log. People's commits do not wait behind workers'.
	ByWorker bool

	journal   *Journal
	committed int
	partErr   error
	// plain is the log that a masked one was made from.
	plain *Log
	// delayed is true if the committed events leave the task waiting for a limit on concurrency.
	delayed bool
	// accessVersion is the count of changes to access and configuration when Facts was read. A commit
	// fails if the count has risen since. It is zero when Facts must be read again.
	accessVersion int64
	// doubted holds the commits that were sent for the log's next position and never acknowledged. One of them may have been stored.
	doubted [][]byte
}

// Add stages events, all at the time of the facts.
func (l *Log) Add(records ...run.Record) {
	for _, record := range records {
		l.Records = append(l.Records, l.Task.Apply(record, l.Facts.Now))
	}
}

// Staged returns the events that are not yet committed.
func (l *Log) Staged() []run.Record { return l.Records[l.committed:] }

// Tick sets the facts' clock. It never runs backwards, though nodes' clocks differ.
func (l *Log) Tick() {
	l.Facts.Now = time.Now().UTC().Truncate(time.Microsecond) // as PostgreSQL keeps it
	if l.Facts.Now.Before(l.Task.Now) {
		l.Facts.Now = l.Task.Now
	}
}

// New returns the log of a task that does not exist yet.
func (j *Journal) New() *Log {
	l := j.Unread(uuid.Must(uuid.NewV7()))
	l.Tick()
	return l
}

// Unread returns a task's log with nothing in it, for Sync to fill.
func (j *Journal) Unread(task uuid.UUID) *Log {
	l := &Log{journal: j}
	l.Task = &run.Task{ID: task, Parts: partReader{l}}
	return l
}

// rewind rebuilds the task from its committed events. That drops the staged ones, and
// anything computed while a stored result could not be read.
func (l *Log) rewind() {
	l.Task, l.Records, l.partErr = &run.Task{ID: l.Task.ID, Parts: l.Task.Parts}, slices.Clone(l.Records[:l.committed]), nil
	for _, record := range l.Records {
		l.Task.Apply(record, record.At)
	}
}

// Begin is New with the facts of a requester's task, which its worker then need not read.
func (j *Journal) Begin(ctx context.Context, requester identity.Person) (*Log, error) {
	l := j.New()
	defer l.Tick()
	return l, j.readAccess(ctx, l, requester, false)
}

func (l *Log) doubts(events []byte) bool {
	return slices.ContainsFunc(l.doubted, func(own []byte) bool { return bytes.Equal(own, events) })
}
