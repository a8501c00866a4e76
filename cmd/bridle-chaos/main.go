// Command bridle-chaos runs tasks with writes on real nodes while it kills and freezes them, restarts
// their database and drops replies. It judges Bridle by the ledgers of the tool server and the
// webhook receiver. Everything that it harms is its own, in a temporary folder and on loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
)

type settings struct {
	program              string
	tasks, faults, nodes int
	seed                 uint64
}

func main() {
	var s settings
	flag.StringVar(&s.program, "bridle", "./bridle", "the program under test")
	flag.IntVar(&s.tasks, "tasks", 2000, "how many tasks to run")
	flag.IntVar(&s.faults, "faults", 200, "how many faults to cause")
	flag.IntVar(&s.nodes, "nodes", 3, "how many nodes to run")
	flag.Uint64Var(&s.seed, "seed", 1, "fixes the kinds and the order of the faults")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	r, err := chaos(ctx, s)
	stop()
	fmt.Print(r)
	if err = errors.Join(err, r.verdict()); err != nil {
		fmt.Fprintln(os.Stderr, "bridle-chaos:", err)
		os.Exit(1)
	}
}

// atOnce is how many tasks are under way.
const atOnce = 48

func chaos(ctx context.Context, s settings) (r report, err error) {
	began := time.Now()
	rig, err := newRig(ctx, s.program, s.nodes)
	if err != nil {
		return r, err
	}
	defer func() { rig.close(err != nil || r.verdict() != nil) }()
	faults := &saboteur{rig: rig, random: rand.New(rand.NewPCG(s.seed, 0)), counts: map[fault]tally{}} //nolint:gosec // seeded on purpose
	var tasks errgroup.Group
	var healing sync.WaitGroup
	tasks.SetLimit(atOnce)
	for n, caused := 1, 0; n <= s.tasks && ctx.Err() == nil; n++ {
		tasks.Go(func() error { return rig.drive(ctx, n) })
		for ; caused < n*s.faults/s.tasks; caused++ {
			healing.Go(faults.strike(ctx))
		}
	}
	err = tasks.Wait()
	healing.Wait()
	r = rig.audit(ctx, s.tasks)
	r.faults, r.took = faults.counts, time.Since(began)
	return r, errors.Join(err, ctx.Err())
}
