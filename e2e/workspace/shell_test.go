package workspace_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bridle/internal/run"
	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
)

// A sleeper is a command that no other test runs, so that it can be looked for among the machine's processes.
type sleeper string

func newSleeper() sleeper { return sleeper(fmt.Sprintf("sleep 120.%d", rand.Int64())) }

func (s sleeper) running() bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	return slices.ContainsFunc(files, func(file string) bool {
		line, _ := os.ReadFile(file)
		return strings.ReplaceAll(string(line), "\x00", " ") == string(s)+" "
	})
}

func (s sleeper) gone() bool { return !s.running() }

// detached starts the sleeper in a session of its own, and waits.
func (s sleeper) detached() string { return "setsid " + string(s) + " & echo begun; wait" }

func TestCancelEndsTheWholeTreeAndTheTraceSaysWhatRan(t *testing.T) {
	w := Start(t, worker)
	needsSandbox(t, w)
	s := newSleeper()
	w.Model.Replies(shell(s.detached()))
	task := w.Submit("worker", "Wait")
	Eventually(t, "it runs", s.running)
	Eventually(t, "its output is on the page", func() bool {
		_, page := w.Page("/tasks/" + task.ID.String())
		return strings.Contains(page, "begun\n</pre>")
	})

	_, results := work(w, shell("echo meanwhile")) // G8
	Equal(t, results, []string{"meanwhile\n"})
	OK(t, w.Try("POST /tasks/"+task.ID.String()+"/cancel", nil))
	w.Ends(task, run.Cancelled)
	Eventually(t, "it has ended", s.gone)
	Contains(t, w.Story(task), "Stopped because the run was stopped. Still running then:", "; "+string(s))
}

func TestBadCommandsGiveShortResults(t *testing.T) {
	w := Start(t, `agents: [{name: worker, tools: [shell], preapproved: [local], sandbox: {memory_mib: 64, disk_mib: 4, processes: 16}}]`)
	needsSandbox(t, w)
	// The limits are seen to be in force first, and each command is bounded even without them.
	_, results := work(w, shell("ulimit -Hu; ulimit -Hd; ulimit -Hf; ulimit -u 17"))
	Contains(t, results[0], "16\n65536\n40", "not permitted")

	const forks = `python3 -c "
import os, time
for n in range(40):
    if not os.fork(): time.sleep(30); os._exit(0)
print('all forked')"`
	const hog = `python3 -c "import time; x = b'x' * (%d << 20); time.sleep(30)"`
	cases := []struct {
		call Reply
		want string
	}{
		{Use("shell", `{"command": "sleep 30", "timeout_seconds": 0.2}`), "time limit of 200ms"},
		{shell("yes | head -c 200M"), "printed more than 16 MiB"},
		{shell("head -c 100 /dev/zero"), "100 bytes of binary output"},
		{shell(forks), "Resource temporarily unavailable"},
		{shell(fmt.Sprintf(hog, 100)), "MemoryError"},
		{shell(fmt.Sprintf("for i in 1 2 3; do "+hog+" & done; wait", 35)), "more than 64 MiB of memory"},
		{shell("head -c 8M /dev/zero > big"), "disk limit"},
		{shell("rm big; echo freed"), "freed"},
		{shell("for i in 1 2 3; do head -c 3M /dev/zero > $i; done; sleep 30"), "grew past 4 MiB"},
	}
	for _, c := range cases[:6] {
		_, results := work(w, c.call)
		Contains(t, results[0], c.want)
		Equal(t, len(results[0]) < 26<<10, true)
	}
	_, results = work(w, cases[6].call, cases[7].call, cases[8].call)
	for i, c := range cases[6:] {
		Contains(t, results[i], c.want)
	}
}

func TestABackgroundCommandIsPolledStoppedAndEndsWithItsRun(t *testing.T) {
	w := Start(t, worker)
	needsSandbox(t, w)
	stopped, left := newSleeper(), newSleeper()
	task, results := work(w,
		use("shell_start", "command", "until [ -e go ]; do sleep 0.05; done; echo went; exit 2"),
		use("shell_start", "command", string(stopped)),
		use("shell_start", "command", "setsid "+string(left)+" & touch up; wait"),
		Use("shell_poll", `{"job": 1}`),
		shell("until [ -e up ]; do sleep 0.05; done; touch go"),
		Use("shell_poll", `{"job": 1, "wait_seconds": 60}`),
		Use("shell_stop", `{"job": 2}`),
		Use("shell_poll", `{"job": 99}`))
	for i, words := range []string{`{"job":1}`, "2", "3", "[Still running]", "", "went\n[Exit status 2]", "Stopped because the agent asked", "no job 99"} {
		Contains(t, results[i], words)
	}
	Eventually(t, "the trace has the end", func() bool { return strings.Contains(w.Story(task), "its run had ended") })
	Contains(t, w.Story(task), `"`+string(left)+`"]`)
	Eventually(t, "none is left", func() bool { return stopped.gone() && left.gone() })
	w.Ends(task, run.Completed)
}
