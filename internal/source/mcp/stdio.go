package mcp

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"bridle/internal/source"
	"bridle/internal/value"
)

// inherited are the only variables that a child gets from Bridle's own environment.
var inherited = []string{"PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR"}

// watchdog ends its process group when its input closes, which also happens when Bridle is killed.
const watchdog = `read _; kill -KILL 0`

var errEnded = errors.New("the program ended")

func (s *server) openStdio(c *connection) (release func(), err error) {
	guard := exec.Command("/bin/sh", "-c", watchdog) //nolint:noctx // it lives as long as the connection
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	guardInput, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, err
	}
	killGroup := func() { _ = guardInput.Close(); _ = guard.Wait() }
	stop, err := s.startChild(c, guard.Process.Pid)
	if err != nil {
		killGroup()
		if strings.Contains(s.settings.Command, " ") {
			err = fmt.Errorf("%w; give only the program as the command, and the rest as its arguments", err)
		}
		return nil, fmt.Errorf("the command cannot be started: %w", err)
	}
	return func() { stop(); killGroup() }, nil
}

func (s *server) startChild(c *connection, group int) (stop func(), err error) {
	program, err := exec.LookPath(s.settings.Command)
	if err != nil {
		return nil, err
	}
	command := s.pool.Confine(append([]string{program}, s.settings.Args...))
	child := exec.Command(command[0], command[1:]...) //nolint:gosec,noctx // an admin registered it
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	child.Env, child.Stderr, child.WaitDelay = s.environment(), &s.stderr, time.Second
	output, childOutput := io.Pipe()
	child.Stdout = childOutput
	input, err := child.StdinPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, err
	}
	gone := make(chan struct{})
	go func() {
		defer close(gone)
		_ = child.Wait() // ProcessState has it
		_ = childOutput.CloseWithError(fmt.Errorf("%w (%s)", errEnded, child.ProcessState))
	}()
	lines := bufio.NewScanner(s.pool.Results.Pacing(c.life, output))
	lines.Buffer(nil, source.MaxMessageBytes)
	inner := transport.NewIO(&messages{lines: lines, noise: &s.stderr, end: c.end}, input, io.NopCloser(strings.NewReader("")))
	c.transport = pipes{inner, c.life.Done()}
	return func() {
		_ = inner.Close() // closing its input asks the child to end
		_ = output.Close()
		select {
		case <-gone:
		case <-time.After(time.Second):
		}
	}, nil
}

// pipes lets a request give up on a child that has stopped reading, to which mcp-go would write for ever.
type pipes struct {
	*transport.Stdio
	ended <-chan struct{}
}

func (p pipes) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	type outcome struct {
		response *transport.JSONRPCResponse
		err      error
	}
	done := make(chan outcome, 1)
	go func() {
		response, err := p.Stdio.SendRequest(ctx, request)
		if errors.Is(err, syscall.EPIPE) || errors.Is(err, os.ErrClosed) {
			select { // how the program ended says more than a broken pipe
			case <-p.ended:
			case <-ctx.Done():
			}
		}
		done <- outcome{response, err}
	}()
	select {
	case o := <-done:
		return o.response, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (s *server) environment() []string {
	env := []string{}
	for _, name := range inherited {
		if content, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+content)
		}
	}
	for name, content := range s.settings.Env {
		env = append(env, name+"="+string(content))
	}
	return env
}

// messages passes on the lines of a child's output that are messages, and keeps the rest for its
// page. It ends the connection when the output ends or floods, since mcp-go sets no limit on stdio.
type messages struct {
	lines *bufio.Scanner
	noise io.Writer
	end   func(error)
	rest  []byte
}

var errFlood = errors.New("the program printed more than 16 MiB without ending a message")

func (m *messages) Read(p []byte) (int, error) {
	for skipped := 0; len(m.rest) == 0; {
		if skipped > source.MaxMessageBytes || !m.lines.Scan() {
			why := m.lines.Err()
			if !errors.Is(why, errEnded) {
				why = errFlood
			}
			m.end(why)
			return 0, io.EOF
		}
		if line := append(m.lines.Bytes(), '\n'); isMessage(line) {
			m.rest = line
		} else {
			n, _ := m.noise.Write(line) // it is memory
			skipped += n
		}
	}
	n := copy(p, m.rest)
	m.rest = m.rest[n:]
	return n, nil
}

// isMessage tells JSON-RPC from a line of a log in JSON, which mcp-go would take for a reply by its id alone.
func isMessage(line []byte) bool {
	if !bytes.HasPrefix(bytes.TrimSpace(line), []byte("{")) || gjson.GetBytes(line, "jsonrpc").Str != protocol.JSONRPC_VERSION {
		return false
	}
	found := false
	gjson.ParseBytes(line).ForEach(func(key, _ gjson.Result) bool {
		found = key.Str == "result" || key.Str == "error" || key.Str == "method"
		return !found
	})
	return found
}

// A tail keeps the end of what a child printed besides its messages.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const kept = 8 << 10
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return value.Valid(string(t.text))
}
