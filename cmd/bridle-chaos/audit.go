package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"bridle/internal/client"
	"bridle/internal/run"
	"bridle/internal/tool"
	"bridle/internal/trace"
	"bridle/internal/view"
)

// A report is what the ledgers say.
type report struct {
	tasks, arrivals, resent, doubts, hooks, takeovers int
	faults                                            map[fault]tally
	took                                              time.Duration
	// broken lists each breach of a promise.
	broken []string
}

func (r *report) need(holds bool, format string, args ...any) {
	if !holds {
		r.broken = append(r.broken, fmt.Sprintf(format, args...))
	}
}

func (r report) verdict() error {
	if r.broken == nil {
		return nil
	}
	return errors.New(strings.Join(r.broken, "\n"))
}

// audit waits for the outbox to empty, and sets the ledgers beside Bridle's own account of orders 1 to n.
func (r *rig) audit(ctx context.Context, orders int) report {
	found := report{tasks: orders}
	var tasks, unsent int
	err := persist(ctx, func(ctx context.Context) error {
		err := r.pool.QueryRow(ctx, "SELECT (SELECT count(*) FROM tasks), (SELECT count(*) FROM deliveries WHERE state <> 'delivered')").Scan(&tasks, &unsent)
		if err == nil && unsent > 0 {
			return fmt.Errorf("%d are not", unsent)
		}
		return err
	})
	found.need(err == nil, "not all conclusions are delivered: %v", err)
	found.need(tasks == orders, "%d orders made %d tasks", orders, tasks)
	r.mu.Lock()
	defer r.mu.Unlock()
	found.need(r.early == 0, "%d calls came without an approval", r.early)
	for order := 1; order <= orders && ctx.Err() == nil; order++ {
		r.auditOrder(ctx, order, &found)
	}
	return found
}

func distinct(ids []string) int { return len(slices.Compact(slices.Sorted(slices.Values(ids)))) }

func (r *rig) auditOrder(ctx context.Context, order int, found *report) {
	stored, _ := r.tasks.Load(order)
	task, _ := stored.(view.Task)
	if found.need(task.Status == run.Finished, "order %d was lost", order); task.Status != run.Finished {
		return
	}
	found.need(task.Outcome == run.Completed, "order %d ended %s: %s", order, task.Outcome, task.Account.Reason)
	found.hooks += len(r.hooks[order])
	found.need(distinct(r.hooks[order]) == 1, "order %d was delivered under %d ids", order, distinct(r.hooks[order]))
	for _, w := range []write{{charge, order}, {book, order}} {
		keys := r.arrivals[w]
		made := len(keys)
		if w.tool == book {
			made = distinct(keys)
		}
		found.arrivals, found.resent = found.arrivals+len(keys), found.resent+len(keys)-made
		found.need(made <= 1, "%v was made %d times", w, made)
		told := slices.ContainsFunc(task.Account.Writes, func(account run.Write) bool { return account.Tool == w.tool && account.Status == tool.OK })
		found.need(told == (made > 0), "%v was made %d times, and its conclusion says: %v", w, made, task.Account.Writes)
		if _, doubted := r.doubts.Load(w); doubted {
			found.doubts++
		} else {
			found.need(made > 0 || !r.approved[w], "%v was approved and never made, and nobody was asked", w)
		}
	}

	var events view.Page[trace.Event]
	err := persist(ctx, func(ctx context.Context) (err error) {
		events, err = client.Call[view.Page[trace.Event]](ctx, r.anyNode(), "GET /tasks/"+task.ID.String()+"/events", nil)
		return err
	})
	conclusions := 0
	for _, e := range events.Items {
		if e.Kind == run.KindOf(&run.Concluded{}) {
			conclusions++
		} else if e.Kind == run.KindOf(&run.Queued{}) && strings.Contains(string(e.Data), string(run.WakeTakeover)) {
			found.takeovers++
		}
	}
	found.need(conclusions == 1, "order %d has %d conclusions (%v)", order, conclusions, err)
}

func (r report) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) }
	row("Fault\tCaused\tHit a write in flight\tHit one that is not idempotent")
	var all tally
	for _, kind := range slices.Sorted(maps.Keys(r.faults)) {
		t := r.faults[kind]
		all = tally{all.caused + t.caused, all.hits + t.hits, all.charges + t.charges}
		row("%s\t%d\t%d\t%d", kind, t.caused, t.hits, t.charges)
	}
	row("all\t%d\t%d\t%d\n", all.caused, all.hits, all.charges)
	row("Tasks\t%d\nTakeovers\t%d\nCalls that arrived\t%d\nOf them, repeats under one key\t%d", r.tasks, r.takeovers, r.arrivals, r.resent)
	row("Outcomes settled by a person\t%d\nWebhooks that arrived\t%d\nPromises broken\t%d\nTook\t%s", r.doubts, r.hooks, len(r.broken), r.took.Round(time.Second))
	_ = table.Flush() // to memory
	return text.String()
}
