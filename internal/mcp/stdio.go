package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"

	"bridle/internal/value"
)

// inherited are the only variables that a child gets from Bridle's own environment.
var inherited = []string{"PATH", "HOME", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR"}

// watchdog ends its process group when its input closes, which also happens when Bridle is killed.
const watchdog = `read _; kill -KILL 0`

func (s *server) openStdio() (*connection, error) {
	guard := exec.Command("/bin/sh", "-c", watchdog) //nolint:noctx // it lives as long as the connection
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	leash, err := guard.StdinPipe()
	if err == nil {
		err = guard.Start()
	}
	if err != nil {
		return nil, err
	}
	release := sync.OnceFunc(func() { _ = leash.Close(); _ = guard.Wait() })
	c, err := s.startChild(guard.Process.Pid, release)
	if err != nil {
		release()
	}
	return c, err
}

func (s *server) startChild(group int, killGroup func()) (*connection, error) {
	child := exec.Command(s.settings.Command, s.settings.Args...) //nolint:gosec,noctx // an admin registered it
	child.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	child.Env, child.Stderr, child.WaitDelay = s.environment(), &s.stderr, time.Second
	output, childOutput := io.Pipe()
	child.Stdout = childOutput
	input, err := child.StdinPipe()
	if err == nil {
		err = child.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("the command cannot be started: %w", err)
	}
	gone := make(chan struct{})
	go func() {
		_ = child.Wait() // its stderr says more than its status
		close(gone)
		_ = childOutput.Close()
	}()
	inner := transport.NewIO(&lineLimit{reader: output, exceeded: killGroup}, input, io.NopCloser(strings.NewReader("")))
	c := &connection{client: client.NewClient(stdioTap{inner}), gone: gone}
	c.end = func() {
		_ = c.client.Close() // closing its input asks the child to end
		_ = output.Close()
		select {
		case <-gone:
		case <-time.After(time.Second):
		}
		killGroup()
	}
	return c, nil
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

// A lineLimit fails a stream in which one message is too long, since mcp-go sets no limit on stdio.
type lineLimit struct {
	reader   io.Reader
	length   int
	exceeded func()
}

func (l *lineLimit) Read(p []byte) (int, error) {
	n, err := l.reader.Read(p)
	if end := bytes.LastIndexByte(p[:n], '\n'); end >= 0 {
		l.length = n - end
	} else if l.length += n; l.length > maxMessageBytes {
		l.exceeded()
		return 0, errors.New("the server sent a message of more than 16 MiB")
	}
	return n, err
}

// A tail keeps the end of what a child wrote to stderr.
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
