package journal

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
)

const (
	// groupBytes is the largest commit that shares a transaction with others.
	groupBytes = 64 << 10
	// A single writer makes the largest groups. If its transaction takes longer than
	// groupSlow, more writers start, so that it stalls few tasks.
	groupWriters = 4
	groupSlow    = 20 * time.Millisecond
	// groupSize bounds the commits in a transaction, and so the tasks that resume together after it.
	// Hundreds at once would each open a connection to the same server.
	groupSize    = 32
	groupTimeout = 10 * time.Second
)

// errGoAlone means that a commit was not stored, perhaps because of another in its group, and needs a transaction of its own.
var errGoAlone = errors.New("the commit cannot share a transaction")

// A group writes the commits of many tasks in one transaction, and so in one round trip and one flush of the WAL.
// No commit is delayed to fill a group: only those that arrive while the writers are busy are joined.
type group struct {
	pool *pgxpool.Pool

	mu      sync.Mutex
	waiting []*member
	writers int
	// began is when the latest transaction did.
	began time.Time
}

type member struct {
	statements []*pgx.QueuedQuery
	done       chan error
}

func (g *group) commit(ctx context.Context, statements []*pgx.QueuedQuery, byWorker bool) error {
	m := &member{statements, make(chan error, 1)}
	if !g.enqueue(m) {
		defer func() { // a worker survives a panic, so its place as a writer must be passed on then too
			if members := g.take(); members != nil {
				go g.drain(context.WithoutCancel(ctx), members) // their transaction is not this caller's
			}
		}()
		g.write(ctx, []*member{m})
		return <-m.done
	}
	var tooLong <-chan time.Time
	if !byWorker { // a person does not wait behind a crowd of tasks
		tooLong = time.After(groupSlow)
	}
	select {
	case err := <-m.done:
		return err
	case <-tooLong:
	case <-ctx.Done():
	}
	if g.withdraw(m) {
		return cmp.Or(ctx.Err(), errGoAlone)
	}
	return <-m.done
}

// enqueue reports false if the caller has become a writer instead.
func (g *group) enqueue(m *member) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.writers == 0 || g.writers < groupWriters && time.Since(g.began) >= groupSlow {
		g.writers, g.began = g.writers+1, time.Now()
		return false
	}
	g.waiting = append(g.waiting, m)
	return true
}

// withdraw reports false if a writer has already taken m.
func (g *group) withdraw(m *member) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(g.waiting, m)
	if i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
	}
	return i >= 0
}

func (g *group) drain(ctx context.Context, members []*member) {
	for ; members != nil; members = g.take() {
		g.write(ctx, members)
	}
}

// take returns the next commits to write. If there are none, the caller stops being a writer.
func (g *group) take() (members []*member) {
	g.mu.Lock()
	defer g.mu.Unlock()
	n := min(len(g.waiting), groupSize)
	if n == 0 {
		g.writers, g.waiting = g.writers-1, nil
		return nil
	}
	members, g.waiting, g.began = g.waiting[:n:n], g.waiting[n:], time.Now()
	return members
}

func (g *group) write(ctx context.Context, members []*member) {
	ctx, cancel := context.WithTimeout(ctx, groupTimeout)
	defer cancel()
	var all batch
	if len(members) > 1 || len(members[0].statements) > 1 { // a lone step needs no lock that others hold, and would be 3% slower
		_ = db.New(&all).GroupLimitWaits(ctx) // queuing cannot fail
	}
	for _, m := range members {
		for _, statement := range m.statements {
			all.Queue(statement.SQL, statement.Arguments...) // pgx ties a queued statement to the connection that sends it
		}
	}
	err := g.pool.SendBatch(ctx, &all.Batch).Close()
	// After any other error, such as a FATAL one, the transaction may have been committed.
	failure, refused := errors.AsType[*pgconn.PgError](err)
	if refused && failure.SeverityUnlocalized == "ERROR" || errors.As(err, new(pgx.ErrPreprocessingBatch)) {
		err = errGoAlone
	}
	for _, m := range members {
		m.done <- err
	}
}
