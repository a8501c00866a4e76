package engine_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"
	"go.uber.org/goleak"

	"bridle/db"
	"bridle/internal/engine"
	"bridle/internal/journal"
	"bridle/internal/model"
	"bridle/internal/model/chat"
	"bridle/internal/projection"
	"bridle/internal/quota"
	"bridle/internal/run"
	"bridle/internal/spec"
	. "bridle/internal/testkit"
	"bridle/internal/tool"
)

func TestMain(m *testing.M) { Main(m) }

// A rig is an Engine on real stores, in a bubble of time. The test is its node, its model and its tools.
type rig struct {
	*Stores
	*model.Client
	engine *engine.Engine

	leased   atomic.Pointer[time.Time]
	stopping chan struct{}
	working  atomic.Int32
	// beforeCommit, if set, is called with the last event of each commit.
	beforeCommit atomic.Pointer[func(run.Event)]

	replies  chan *run.Replied
	failures chan *run.ModelError
	results  chan string
	asked    atomic.Int32
	sent     atomic.Int32
}

func inBubble(t *testing.T, story func(*rig)) {
	url := Database(t)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	synctest.Test(t, func(t *testing.T) {
		r := &rig{
			Client: model.NewClient(model.Wires{spec.Chat: chat.Wire{}}), stopping: make(chan struct{}),
			replies: make(chan *run.Replied), failures: make(chan *run.ModelError), results: make(chan string),
		}
		r.Stores = OpenStores(t, url, func(_ context.Context, c *journal.Commit) error {
			if hook := r.beforeCommit.Load(); hook != nil {
				(*hook)(c.Records[len(c.Records)-1].Event)
			}
			return nil
		})
		r.lease(1000 * time.Hour)
		log := slog.New(slog.NewTextHandler(t.Output(), nil))
		r.engine = engine.New(engine.Parts{
			Node: r, Gate: r, Models: r, Journal: r.Journal, Queries: db.New(r.Pool), Config: r.Config, Hub: r.Hub, Memory: r.Memory, Log: log,
			Spending: quota.NewSpending(db.New(r.Pool), r.Config, log),
		})
		story(r)
	})
}

func (r *rig) lease(d time.Duration)      { r.leased.Store(new(time.Now().Add(d))) }
func (*rig) ID() string                   { return "the node" }
func (r *rig) LeasedUntil() time.Time     { return *r.leased.Load() }
func (*rig) Accepting() bool              { return true }
func (r *rig) Stopping() <-chan struct{}  { return r.stopping }
func (r *rig) Go(f func(context.Context)) { go f(r.T.Context()) }

func (r *rig) Work(_ projection.Work, work func(context.Context)) bool {
	r.working.Add(1)
	r.Go(func(ctx context.Context) { defer r.working.Add(-1); work(ctx) })
	return true
}

func (r *rig) Complete(ctx context.Context, _ *model.Request) (*run.Replied, *run.ModelError) {
	r.asked.Add(1)
	select {
	case reply := <-r.replies:
		return reply, nil
	case failure := <-r.failures:
		return nil, failure
	case <-ctx.Done():
		return nil, &run.ModelError{Cause: "ended", Interrupted: true}
	}
}

func (r *rig) Invoke(ctx context.Context, _ journal.Intent) tool.Response {
	r.sent.Add(1)
	select {
	case text := <-r.results:
		return tool.Response{Status: tool.OK, Text: text}
	case <-ctx.Done():
		return tool.Response{Status: tool.Unknown, Text: "CANCELLED"}
	}
}

func (r *rig) submit() uuid.UUID {
	log := r.Staged()
	id := log.Task.ID
	OK(r.T, r.engine.Start(r.T.Context(), log))
	synctest.Wait()
	return id
}

func (r *rig) reply(reply *run.Replied) { r.replies <- reply; synctest.Wait() }
func (r *rig) pass(d time.Duration)     { time.Sleep(d); synctest.Wait() }

func (r *rig) approve(id uuid.UUID) {
	OK(r.T, r.engine.Update(r.T.Context(), id, func(l *journal.Log) error {
		a := l.Task.Open()[0]
		records, err := run.Decide(a, r.Admin, run.Decision{Verdict: run.Approve, Digest: a.Digest}, l.Facts)
		l.Add(records...)
		return err
	}))
	synctest.Wait()
}

func (r *rig) cancel(id uuid.UUID) {
	OK(r.T, r.Journal.UpdateUnread(r.T.Context(), id, func(c *journal.UnreadCommit) error {
		return projection.Stop(r.T.Context(), c, run.Cancel(r.Admin.Ref()))
	}))
	synctest.Wait()
}

// writing brings a task to where its write is in flight.
func (r *rig) writing() uuid.UUID {
	id := r.submit()
	r.reply(&run.Replied{Calls: []run.Proposed{{ID: "p", Name: "propose_plan", Arguments: `{"summary":"Refund","steps":[{"intent":"Refund","tool":"shop_refund"}]}`}}})
	r.approve(id)
	r.reply(Calling("shop_refund"))
	r.approve(id)
	Equal(r.T, r.sent.Load(), 1)
	return id
}

func (r *rig) commits(id uuid.UUID) (n int) {
	OK(r.T, r.Pool.QueryRow(r.T.Context(), "SELECT count(*) FROM commits WHERE task = $1", id).Scan(&n))
	return n
}

func TestAToolStepIsTwoCommits(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.submit()
		before := r.commits(id)
		r.reply(Calling("shop_look"))
		r.results <- "found"
		synctest.Wait()
		Equal(r.T, r.commits(id)-before, 2)
		r.reply(&run.Replied{Text: "Done."})
		Equal(r.T, r.Open(id).Task.Status(), run.Finished)
		Equal(r.T, r.working.Load(), 0)
	})
}

func TestG8AParkedTaskHoldsNoWorker(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.submit()
		r.reply(&run.Replied{Calls: []run.Proposed{{ID: "q", Name: "ask_requester", Arguments: `{"question":"Which?"}`}}})
		Equal(r.T, r.Open(id).Task.Status(), run.Waiting)
		Equal(r.T, r.working.Load(), 0)
	})
}

func TestAShortWaitKeepsTheWorkerAndALongOneParks(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.submit()
		r.failures <- &run.ModelError{Retryable: true, RetryAfter: 3 * time.Second}
		r.pass(3*time.Second - time.Millisecond)
		Equal(r.T, r.asked.Load(), 1)
		r.pass(time.Millisecond)
		Equal(r.T, r.asked.Load(), 2)

		r.failures <- &run.ModelError{Retryable: true, RetryAfter: time.Minute}
		synctest.Wait()
		summary, err := r.Journal.Summary(r.T.Context(), id)
		OK(r.T, err)
		Equal(r.T, time.Until(*summary.WakeAt), time.Minute)
		Equal(r.T, r.working.Load(), 0)
	})
}

func TestWithoutALeaseResultsAreRecordedAndNothingStarts(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.submit()
		r.lease(0)
		r.reply(Calling("shop_look"))
		r.pass(time.Minute)
		Equal(r.T, len(r.Open(id).Task.Calls), 1)
		Equal(r.T, r.sent.Load(), 0)
		r.lease(time.Hour)
		r.pass(time.Second)
		Equal(r.T, r.sent.Load(), 1)
	})
}

func TestG5ACallIsNotSentIfTheLeaseLapsedDuringItsCommit(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.submit()
		r.lease(9 * time.Second)
		r.beforeCommit.Store(new(func(run.Event) {
			r.beforeCommit.Store(nil)
			time.Sleep(10 * time.Second)
			r.lease(time.Hour) // another node may have taken over in between
		}))
		r.reply(Calling("shop_look"))
		r.pass(10 * time.Second)
		Equal(r.T, r.sent.Load(), 0)
		Contains(r.T, r.Open(id).Task.Calls[0].Result.Text, "lost its lease")
	})
}

func TestACancelGivesAWriteAMomentToEnd(t *testing.T) {
	for wait, want := range map[time.Duration]tool.Status{699 * time.Millisecond: tool.OK, 701 * time.Millisecond: tool.Unknown} {
		inBubble(t, func(r *rig) {
			id := r.writing()
			r.cancel(id)
			r.pass(wait)
			select {
			case r.results <- "refunded":
			default:
			}
			synctest.Wait()
			Equal(r.T, r.Open(id).Task.Root().Conclusion.Account.Writes[0].Status, want)
		})
	}
}

func TestAStoppingNodeLetsAWriteFinishAndEndsAModelRequest(t *testing.T) {
	inBubble(t, func(r *rig) {
		writing, asking := r.writing(), r.submit()
		close(r.stopping)
		r.pass(time.Second)
		Equal(r.T, r.working.Load(), 1)
		r.results <- "refunded"
		synctest.Wait()
		for _, id := range []uuid.UUID{writing, asking} {
			records := r.Open(id).Records
			Equal(r.T, records[len(records)-1].Event, run.Event(&run.Queued{Why: run.WakeHandoff}))
		}
		Equal(r.T, r.Open(writing).Task.Calls[1].Result.Status, tool.OK)
	})
}

func TestAWorkerThatHasBeenReplacedCommitsNothing(t *testing.T) {
	inBubble(t, func(r *rig) {
		id := r.submit()
		r.beforeCommit.Store(new(func(run.Event) {
			r.beforeCommit.Store(nil)
			OK(r.T, r.Journal.UpdateUnread(r.T.Context(), id, func(c *journal.UnreadCommit) error {
				return projection.Requeue(r.T.Context(), c, run.WakeTakeover)
			}))
		}))
		r.reply(Calling("shop_look"))
		Equal(r.T, []int32{r.sent.Load(), r.working.Load(), int32(len(r.Open(id).Task.Calls))}, []int32{0, 0, 0})
	})
}

func TestG9TimeSpentWaitingUnderALimitIsNotCharged(t *testing.T) {
	inBubble(t, func(r *rig) {
		r.Apply(`{models: [{name: default, base_url: "http://model.example", model: sample, max_concurrent: 1}], agents: [{name: clerk, tools: [shop_look], preapproved: [read], budget: {time: 1m}}]}`)
		r.submit()
		second := r.submit()
		r.pass(time.Hour)
		r.reply(&run.Replied{Text: "The first."})
		r.reply(Calling("shop_look"))
		r.results <- "found"
		r.reply(&run.Replied{Text: "The second."})
		Equal(r.T, r.Open(second).Task.Root().Conclusion.Account.Outcome, run.Completed)
	})
}
