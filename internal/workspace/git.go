package workspace

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"bridle/internal/fault"
	"bridle/internal/value"
)

// A Remote is a repository, with what it takes to reach it.
type Remote struct{ URL, Branch, Username, Token string }

// A git runs git outside the sandbox. It must never be pointed at a repository that a command could write to.
type git struct {
	folder string
	env    []string
	input  []byte
}

// as adds the remote's credentials. They go in the environment, so they are in no file and no list of processes.
func (g git) as(r Remote) git {
	if r.Token != "" {
		basic := base64.StdEncoding.EncodeToString([]byte(cmp.Or(r.Username, "git") + ":" + r.Token))
		g.env = append(g.env, "GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic "+basic,
			"GIT_CONFIG_KEY_1=http.followRedirects", "GIT_CONFIG_VALUE_1=false")
	}
	return g
}

// run returns git's output. A failure is a refusal in git's own words.
func (g git) run(ctx context.Context, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...) //nolint:gosec // callers put -- before outside text, or check it
	cmd.Dir, cmd.Stdin, cmd.WaitDelay = g.folder, bytes.NewReader(g.input), time.Second
	cmd.Env = append([]string{"LC_ALL=C", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_TERMINAL_PROMPT=0", "GIT_LITERAL_PATHSPECS=1", "GIT_ALLOW_PROTOCOL=file:http:https:ssh"}, g.env...)
	for _, name := range []string{"PATH", "HOME", "SSH_AUTH_SOCK", "GIT_SSL_CAINFO", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY"} {
		if setting, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+setting)
		}
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that ssh finds no terminal to ask at, and ends with git
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		words := strings.ReplaceAll(cmp.Or(strings.TrimSpace(complaint.String()), err.Error()), g.folder, ".")
		return string(out), fault.Invalid("git failed: %s", value.Clean(words, 2000))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

func (g git) clone(ctx context.Context, r Remote, into string, options ...string) error {
	args := append([]string{"clone", "--quiet", "--no-local", "--single-branch", "--template="}, options...)
	if r.Branch != "" {
		args = append(args, "--branch="+r.Branch)
	}
	_, err := g.as(r).run(ctx, append(args, "--", r.URL, into)...)
	return err
}

// Download puts a repository's latest files into an empty folder.
func Download(ctx context.Context, r Remote, folder string) (commit string, err error) {
	g := git{folder: folder}
	if err := g.clone(ctx, r, ".", "--depth=1"); err != nil {
		return "", err
	}
	return g.run(ctx, "rev-parse", "--short=12", "HEAD")
}

// quotePath writes a path as git fast-import reads it.
func quotePath(path string) string {
	return fmt.Sprint(`"`, strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path), `"`)
}
