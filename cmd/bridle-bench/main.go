// Command bridle-bench is Bridle as a contender in the benchmark. It uses the product's own wiring,
// use cases and configuration, and reads its workload from the environment.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime/pprof"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/google/uuid"

	"golang.org/x/sync/errgroup"

	"bridle/internal/admin"
	"bridle/internal/app"
	"bridle/internal/auth"
	"bridle/internal/identity"
	"bridle/internal/run"
	"bridle/internal/task"
	"bridle/internal/trace"
	"bridle/internal/view"
)

const configuration = `
models:
  - {name: default, base_url: %[1]s/v1, model: bench, api_key: bench, context_tokens: 1000000000}
servers:
  - {name: bench, url: %[1]s/mcp, trust_hints: true}
agents:
  - {name: reviewer, instructions: You review records., tools: ["bench_*"], budget: {steps: %[2]d}}
`

// The benchmark's database is thrown away, and a sample may open it twice.
//
//nolint:gosec // as above
const (
	secretKey  = "YnJpZGxlLWJlbmNoLWJyaWRsZS1iZW5jaC1icmlkbGU="
	adminToken = "bridle-bench-bridle-bench-bridle-bench"
)

func main() {
	if err := contend(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, "bridle-bench:", err)
		os.Exit(1)
	}
}

func setting(name string) int {
	n, _ := strconv.Atoi(os.Getenv("BENCH_" + name)) // unset is zero
	return n
}

func contend(ctx context.Context) error {
	data, err := os.MkdirTemp("", "bridle-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(data)
	a, err := app.Open(ctx, app.Options{
		Data: data, SecretKey: secretKey, AdminToken: adminToken, Log: slog.Default(),
		DatabaseURL: fmt.Sprint(os.Getenv("DATABASE_URL"), "&pool_max_conns=", setting("DB_POOL")),
	})
	if err != nil {
		return err
	}
	defer a.Close()
	person, err := a.People.Authenticate(ctx, auth.API, adminToken)
	if err != nil {
		return err
	}
	if _, err := a.Admin.ApplyFile(ctx, person, fmt.Appendf(nil, configuration, os.Getenv("BENCH_RIG_URL"), setting("STEPS")+10), admin.Options{}); err != nil {
		return err
	}
	if err := a.Start(ctx); err != nil {
		return err
	}
	r := &requester{a, person}
	if err := measure(func() error { return r.oneRun(ctx) }); err != nil || os.Getenv("BENCH_WORKLOAD") != "long" {
		return err
	}
	_, err = a.Traces.Search(ctx, person, trace.Search{}) // this indexes the run, so that its whole storage is counted
	return err
}

// A requester is the one person in the benchmark.
type requester struct {
	app    *app.App
	person identity.Person
}

// oneRun submits a task, approves its plan and waits for its conclusion.
func (r *requester) oneRun(ctx context.Context) error {
	id, err := r.submit(ctx)
	for done := false; err == nil && !done; {
		var t view.Task
		if t, err = r.app.Tasks.Get(ctx, r.person, id, time.Minute, nil); err == nil {
			done, err = r.answer(ctx, &t)
		}
	}
	return err
}

func (r *requester) submit(ctx context.Context) (uuid.UUID, error) {
	t, err := r.app.Tasks.Submit(ctx, r.person, task.Submission{Agent: "reviewer", Text: "Review the records and tell me whether anything needs a change."})
	return t.ID, err
}

func (r *requester) answer(ctx context.Context, t *view.Task) (done bool, err error) {
	if t.Status == run.Waiting {
		_, err = r.app.Inbox.Decide(ctx, r.person, t.Approvals[0].ID, run.Decision{Verdict: run.Approve, Digest: t.Approvals[0].Digest})
	} else if t.Status == run.Finished && t.Outcome != run.Completed {
		err = fmt.Errorf("a run did not complete: %s", t.Conclusion)
	}
	return t.Status == run.Finished, err
}

func measure(one func() error) error {
	warmup, err := phase(setting("WARMUP_SECONDS"), one)
	if err != nil {
		return err
	}
	if path := os.Getenv("BENCH_PROFILE"); path != "" {
		file, err := os.Create(path) //nolint:gosec // the caller's own choice
		if err == nil {
			err = pprof.StartCPUProfile(file)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	cpuBefore, _ := usage()
	began := time.Now()
	runs, err := phase(setting("SECONDS"), one)
	if err != nil {
		return err
	}
	wall := time.Since(began)
	cpu, peak := usage()
	_, err = fmt.Printf(`{"warmup_runs":%d,"runs":%d,"wall_ms":%f,"cpu_ms":%f,"peak_rss_bytes":%d}`+"\n",
		warmup, runs, wall.Seconds()*1000, (cpu-cpuBefore).Seconds()*1000, peak)
	return err
}

// phase keeps runs in flight for so many seconds, and returns how many finished.
func phase(seconds int, one func() error) (int64, error) {
	var started, finished atomic.Int64
	var group errgroup.Group
	end, most := time.Now().Add(time.Duration(seconds)*time.Second), int64(setting("RUNS"))
	for range setting("CONCURRENCY") {
		group.Go(func() error {
			for time.Now().Before(end) && started.Add(1) <= most {
				if err := one(); err != nil {
					return err
				}
				finished.Add(1)
			}
			return nil
		})
	}
	err := group.Wait()
	return finished.Load(), err
}

func usage() (cpu time.Duration, peakBytes int64) {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it cannot fail for oneself
	return time.Duration(u.Utime.Nano() + u.Stime.Nano()), u.Maxrss << 10
}
