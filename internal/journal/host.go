package journal

import (
	"context"
	"errors"
	"slices"

	"bridle/internal/run"
)

// A Host is the node itself. It takes the tasks that people's input wakes through it, which saves a
// trip through the queue; all else that needs a worker becomes a Work job, for any node.
type Host interface {
	Name() string
	Accepting() bool
	// Lead stages a model request, if that is what is due next, and returns what to call once its commit
	// is made or has failed. Otherwise it returns nil, and the log must not be used again.
	Lead(context.Context, *Log) (then func(committed bool))
	// Drive starts a worker on a task that has been committed as the host's. The log is the worker's own.
	Drive(*Log)
}

// HostOn names the node that takes woken tasks. Call it before any work starts.
func (j *Journal) HostOn(host Host) { j.host = host }

func (j *Journal) hosts(l *Log) bool {
	return j.host != nil && j.host.Accepting() && slices.ContainsFunc(l.Staged(), func(r run.Record) bool {
		queued, ok := r.Event.(*run.Queued)
		return ok && queued.Why == run.WakeInput
	})
}

// welcome commits input and starts the task's worker. The worker's first request goes in the same
// transaction if it can, which saves a flush.
func (j *Journal) welcome(ctx context.Context, l *Log, also []Projection) error {
	node := new(j.host.Name())
	if len(l.doubted) == 0 { // else the input may be there already, without the request
		if err := j.commitWithRequest(ctx, l, node, also); !errors.Is(err, errNoRequest) && !errors.Is(err, ErrStale) {
			return err
		}
	}
	if err := j.commit(ctx, l, node, also); err != nil {
		return err
	}
	j.host.Drive(l.fork(l.committed))
	return nil
}

var errNoRequest = errors.New("no model request is due")

// commitWithRequest returns ErrStale also when only the request's facts were.
func (j *Journal) commitWithRequest(ctx context.Context, l *Log, node *string, also []Projection) (err error) {
	own := l.fork(len(l.Records))
	if err := j.Learn(ctx, own); err != nil {
		return err
	}
	then := j.host.Lead(ctx, own)
	if then == nil {
		return errNoRequest
	}
	row, err := own.row()
	if err == nil {
		err = j.commit(ctx, l, node, append(slices.Clip(also), func(ctx context.Context, c *Commit) error { return c.Queries.CommitAppend(ctx, row) }))
	}
	own.committed = len(own.Records)
	then(err == nil)
	return err
}
