package testkit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"
	"testing"

	"bridle/internal/client"
)

// program is the real binary, built once for a package's tests.
var program = sync.OnceValues(func() (string, error) {
	dir, err := os.MkdirTemp("", "bridle-program")
	if err != nil {
		return "", err
	}
	atExit(func() { _ = os.RemoveAll(dir) })
	path := filepath.Join(dir, "bridle")
	if output, err := exec.CommandContext(context.Background(), "go", "build", "-ldflags=-s -w", "-o", path, "bridle/cmd/bridle").CombinedOutput(); err != nil { //nolint:gosec // fixed
		return "", fmt.Errorf("build bridle: %w: %s", err, output)
	}
	return path, nil
})

// Command prepares the real program, with the admin token and any more variables.
func Command(t testing.TB, env []string, args ...string) *exec.Cmd {
	t.Helper()
	path, err := program()
	OK(t, err)
	cmd := exec.Command(path, args...) //nolint:gosec,noctx // the test ends it
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "BRIDLE_ADMIN_TOKEN=" + AdminToken}, env...)
	return cmd
}

// CLI runs a command as the person, and returns what it printed and its exit status.
func (p Person) CLI(args ...string) (output string, status int) {
	p.T.Helper()
	printed, err := Command(p.T, []string{"BRIDLE_URL=" + p.Client.URL, "BRIDLE_TOKEN=" + p.Client.Token}, args...).CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return string(printed), exit.ExitCode()
	}
	OK(p.T, err)
	return string(printed), 0
}

// A Process is the real program, serving. It acts as an admin.
type Process struct {
	Person
	cmd    *exec.Cmd
	ended  chan struct{}
	mu     sync.Mutex
	output bytes.Buffer
}

var listening = regexp.MustCompile(`listening on (\S+)\n`)

// Serve runs `bridle serve` or `bridle demo` on a free port, and waits until it listens.
func Serve(t testing.TB, env []string, args ...string) *Process {
	t.Helper()
	p := &Process{cmd: Command(t, append([]string{"BRIDLE_LISTEN=127.0.0.1:0"}, env...), args...), ended: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = p, p
	OK(t, p.cmd.Start())
	go func() { _ = p.cmd.Wait(); close(p.ended) }()
	t.Cleanup(func() { p.Signal(syscall.SIGCONT); p.End(syscall.SIGTERM) })
	Eventually(t, "bridle listens", func() bool {
		select {
		case <-p.ended:
			t.Fatalf("bridle ended:\n%s", p.Output())
		default:
		}
		return listening.MatchString(p.Output())
	})
	p.Person = Person{T: t, Client: client.Client{URL: listening.FindStringSubmatch(p.Output())[1], Token: AdminToken}}
	return p
}

func (p *Process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

// Output returns what the process has printed.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Freeze stops the process, and returns once all its threads have stopped: until then they run on.
func (p *Process) Freeze() {
	p.Signal(syscall.SIGSTOP)
	_, err := syscall.Wait4(p.cmd.Process.Pid, nil, syscall.WUNTRACED, nil)
	OK(p.T, err)
}

// End sends a signal, and returns the exit status.
func (p *Process) End(signal syscall.Signal) int {
	p.Signal(signal)
	<-p.ended
	return p.cmd.ProcessState.ExitCode()
}
