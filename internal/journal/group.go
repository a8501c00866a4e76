package journal

import (
	"bytes"
	"context"
	"slices"
	"sync"
	"time"

	"bridle/db"
	"bridle/internal/value"
)

const (
	// groupBytes is the largest commit that shares a statement with others.
	groupBytes = 64 << 10
	// A single writer makes the largest groups. If its statement takes longer than
	// groupSlow, more writers start, so that it stalls few tasks.
	groupWriters = 4
	groupSlow    = 20 * time.Millisecond
	// groupRows bounds the commits in a statement, and so the tasks that resume together after it.
	// Hundreds at once would each open a connection to the same server.
	groupRows    = 32
	groupTimeout = 10 * time.Second
)

// A group writes the plain commits of many tasks in one statement, and so in one flush of the WAL. No commit is
// delayed to fill a group: only those that arrive while the writers are busy are joined.
type group struct {
	queries *db.Queries

	mu      sync.Mutex
	waiting []*member
	writers int
	// began is when the latest statement did.
	began time.Time
}

type member struct {
	row  db.CommitAppendParams
	done chan error
}

func (g *group) insert(ctx context.Context, row db.CommitAppendParams) error {
	g.mu.Lock()
	if g.writers == groupWriters || g.writers > 0 && time.Since(g.began) < groupSlow {
		m := &member{row, make(chan error, 1)}
		g.waiting = append(g.waiting, m)
		g.mu.Unlock()
		select {
		case err := <-m.done:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	g.writers, g.began = g.writers+1, time.Now()
	g.mu.Unlock()
	defer func() {
		if members := g.take(); members != nil {
			go g.drain(context.WithoutCancel(ctx), members) // the statement is not this caller's
		}
	}()
	ctx, cancel := context.WithTimeout(ctx, groupTimeout)
	defer cancel()
	return asStale(g.queries.CommitAppend(ctx, row)) // alone, the statement for many would make a step 7% slower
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
	n := min(len(g.waiting), groupRows)
	if n == 0 {
		g.writers, g.waiting = g.writers-1, nil
		return nil
	}
	members, g.waiting, g.began = g.waiting[:n:n], g.waiting[n:], time.Now()
	return members
}

func (g *group) write(ctx context.Context, members []*member) {
	// Sorting the rows the same way in every statement rules out a deadlock between two.
	slices.SortFunc(members, func(a, b *member) int { return bytes.Compare(a.row.Task[:], b.row.Task[:]) })
	buffer := value.BorrowBuffer()
	defer buffer.Return()
	rows := db.CommitAppendManyParams{Format: format, Events: buffer[:0]}
	var sent []*member
	for _, m := range members {
		if len(sent) > 0 && sent[len(sent)-1].row.Task == m.row.Task { // the reply could not tell the two apart
			m.done <- ErrStale
			continue
		}
		sent = append(sent, m)
		rows.Tasks, rows.Seqs, rows.Ats = append(rows.Tasks, m.row.Task), append(rows.Seqs, m.row.Seq), append(rows.Ats, m.row.At)
		rows.Starts, rows.Sizes, rows.AccessVersions = append(rows.Starts, len(rows.Events)+1), append(rows.Sizes, len(m.row.Events)), append(rows.AccessVersions, m.row.AccessVersion)
		rows.Saved, rows.Events = append(rows.Saved, m.row.Saved), append(rows.Events, m.row.Events...)
	}
	ctx, cancel := context.WithTimeout(ctx, groupTimeout)
	defer cancel()
	written, err := g.queries.CommitAppendMany(ctx, rows)
	for _, m := range sent {
		if err == nil && len(written) < len(sent) && !slices.Contains(written, m.row.Task) {
			m.done <- ErrStale
		} else {
			m.done <- err
		}
	}
}
