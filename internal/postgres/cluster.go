package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Cluster is an embedded PostgreSQL server. It listens on a socket in its folder and nowhere else.
type Cluster struct {
	folder *folder
	// stop is set once the server has been started. keeper ends after the server has.
	stop   context.CancelFunc
	keeper sync.WaitGroup
}

// supervisor stops postgres when its input closes, which also happens when Bridle is killed.
const supervisor = `exec 5<&0; "$@" 5<&- & server=$!; { read _ <&5; kill -INT $server; } 3<&- 4<&- & wait $server`

var settings = []string{
	"listen_addresses=", "shared_buffers=256MB", "max_wal_size=2GB", "max_connections=200",
	// The log must not hold what tasks hold.
	"log_error_verbosity=terse", "log_min_error_statement=panic", "log_checkpoints=off",
}

// Start runs the cluster in dir, and creates it first if need be.
func Start(ctx context.Context, dir string, log *slog.Logger) (_ *Cluster, err error) {
	f, err := openFolder(dir, true)
	if err != nil {
		return nil, err
	}
	c := &Cluster{folder: f}
	defer func() {
		if err != nil {
			c.Stop()
		}
	}()
	// The server inherits this lock, so a start straight after a crash waits for the old one to end.
	lock, err := waitForLock(ctx, filepath.Join(dir, "server.lock"))
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	major, err := os.ReadFile(filepath.Join(dir, "data", "PG_VERSION")) //nolint:gosec // the operator's folder
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	bin, err := findPrograms(ctx, strings.TrimSpace(string(major)), log)
	if err != nil {
		return nil, err
	}
	if major == nil {
		if err := f.initialize(ctx, bin, lock); err != nil {
			return nil, err
		}
	}
	var life context.Context
	life, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	ended, err := c.launch(life, bin, lock, os.O_TRUNC)
	if err != nil {
		return nil, err
	}
	c.keeper.Go(func() { c.keep(life, bin, ended) })
	return c, c.waitUntilUp(ctx, ended)
}

// keep starts the server again whenever it ends, as when its disk was full or it was killed for memory.
func (c *Cluster) keep(life context.Context, bin string, ended <-chan struct{}) {
	for {
		<-ended
		select {
		case <-life.Done():
			return
		case <-time.After(time.Second):
		}
		// A failure here leaves ended closed, so it is tried again. Meanwhile the node logs that it has no database.
		if lock, err := waitForLock(life, c.folder.path("server.lock")); err == nil {
			if next, err := c.launch(life, bin, lock, os.O_APPEND); err == nil {
				ended = next
			}
			_ = lock.Close()
		}
	}
}

func (f *folder) initialize(ctx context.Context, bin string, lock *os.File) error {
	if err := errors.Join(os.RemoveAll(f.path("data.new")), f.write("password", rand.Text())); err != nil {
		return err
	}
	initdb := f.command(ctx, lock, filepath.Join(bin, "initdb"), "-D", f.inChild("data.new"), "-U", "bridle",
		"--pwfile", f.inChild("password"), "-A", "scram-sha-256", "-E", "UTF8", "--locale=C")
	if output, err := initdb.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb failed (%w): %s", err, output)
	}
	return os.Rename(f.path("data.new"), f.path("data"))
}

// launch runs the server until life ends. The channel is closed when the server has ended.
func (c *Cluster) launch(life context.Context, bin string, lock *os.File, logMode int) (<-chan struct{}, error) {
	// With the lock held no server is running, whatever process now has the old one's id.
	for _, stale := range []string{"data/postmaster.pid", ".s.PGSQL.5432.lock"} {
		_ = os.Remove(c.folder.path(stale))
	}
	log, err := os.OpenFile(c.folder.path("server.log"), os.O_WRONLY|os.O_CREATE|logMode|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	args := []string{"-c", supervisor, "sh", filepath.Join(bin, "postgres"), "-D", c.folder.inChild("data"), "-k", c.folder.inChild("")}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	server := c.folder.command(context.Background(), lock, "/bin/sh", args...)
	server.Stdout, server.Stderr = log, log
	input, err := server.StdinPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start PostgreSQL: %w", err)
	}
	ended, forget := make(chan struct{}), context.AfterFunc(life, func() { _ = input.Close() })
	go func() {
		_ = server.Wait() // its log says why it ended
		forget()
		close(ended)
	}()
	return ended, nil
}

func (c *Cluster) waitUntilUp(ctx context.Context, ended <-chan struct{}) error {
	for {
		if conn, err := pgx.Connect(ctx, c.URL()); err == nil {
			return conn.Close(ctx)
		}
		select {
		case <-time.After(15 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		case <-ended:
			log, _ := os.ReadFile(c.folder.path("server.log"))
			return fmt.Errorf("PostgreSQL did not start: %s", log)
		}
	}
}

// Attach reaches the cluster that another process runs in dir. Stop then only lets go of it.
func Attach(dir string) (*Cluster, error) {
	f, err := openFolder(dir, false)
	return &Cluster{folder: f}, err
}

// URL connects to the cluster from this process.
func (c *Cluster) URL() string {
	password, _ := os.ReadFile(c.folder.path("password")) // without it the server's refusal says what is wrong
	u := url.URL{Scheme: "postgres", User: url.UserPassword("bridle", string(password)), Path: "/postgres"}
	u.RawQuery = url.Values{"host": {c.folder.short()}, "port": {"5432"}, "sslmode": {"disable"}}.Encode()
	return u.String()
}

// Stop shuts the server down and waits for it.
func (c *Cluster) Stop() {
	if c.stop != nil {
		c.stop()
		c.keeper.Wait()
	}
	_ = c.folder.handle.Close()
}

func (f *folder) command(ctx context.Context, lock *os.File, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...) //nolint:gosec // PostgreSQL's own programs
	cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{"PATH=/usr/bin:/bin", "LC_ALL=C"}, []*os.File{f.handle, lock}
	// Its own group, so that Ctrl-C reaches Bridle alone, which stops the database last.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Credential: f.owner}
	return cmd
}
