package postgres

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

var downloads = map[string]embedded.PostgresVersion{"": embedded.V17, "15": embedded.V15, "16": embedded.V16, "17": embedded.V17, "18": embedded.V18}

// oldestGlibc is the minor version of glibc 2 that the downloads are built for.
const oldestGlibc = 36

// checkLibrary takes what getconf says of the C library, so that nobody waits for programs that cannot run.
func checkLibrary(version string) error {
	var minor int
	if _, err := fmt.Sscanf(version, "glibc 2.%d", &minor); err == nil && minor < oldestGlibc {
		return fmt.Errorf("the one that Bridle can download needs glibc 2.%d, where this machine has 2.%d", oldestGlibc, minor)
	}
	return nil
}

func notInstalled(major string, cause error) error {
	return fmt.Errorf(`PostgreSQL %s is not installed, and %w. Give --database-url, or install it:
  Debian, Ubuntu:  sudo apt install postgresql-common && sudo /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh && sudo apt install postgresql-%s
  RHEL 9:          sudo dnf module install postgresql:%[3]s`, cmp.Or(major, "15 or later"), cause, cmp.Or(major, "16"))
}

func download(ctx context.Context, provider embedded.DownloadProvider, major string) (string, error) {
	version, known := downloads[major]
	if !known {
		return "", notInstalled(major, errors.New("that version, which this data folder needs, cannot be downloaded"))
	}
	installation, err := provider.Acquire(ctx, embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", notInstalled(major, fmt.Errorf("it could not be downloaded (%w)", err))
	}
	bin := filepath.Join(installation.Dir, "bin")
	if output, err := exec.CommandContext(ctx, filepath.Join(bin, "postgres"), "--version").CombinedOutput(); err != nil { //nolint:gosec // pinned by checksum
		return "", notInstalled(major, fmt.Errorf("the downloaded one does not run here (%w: %s)", err, bytes.TrimSpace(output)))
	}
	if provider.CacheDir != "" {
		err = openToAll(provider.CacheDir)
	}
	return bin, err
}

func openToAll(root string) error {
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type()&fs.ModeSymlink != 0 {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		owner := info.Mode().Perm() & 0o500
		return os.Chmod(path, info.Mode().Perm()|owner>>3|owner>>6) //nolint:gosec // root's own folder
	})
}

// A progress is a transport that logs how far a download has come, and ends it only when nothing arrives.
type progress struct {
	log             *slog.Logger
	every, patience time.Duration
}

func (p progress) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Response == nil { // or it is a redirect
		p.log.Info("PostgreSQL is not installed, so Bridle is downloading it, once", "from", request.URL.Redacted())
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	silence := time.AfterFunc(p.patience, func() { cancel(fmt.Errorf("nothing arrived for %s", p.patience)) })
	end := func() { silence.Stop(); cancel(nil) }
	response, err := http.DefaultTransport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		end()
		return nil, err
	}
	response.Body = &progressBody{progress: p, body: response.Body, size: response.ContentLength, silence: silence, end: end, logged: time.Now()}
	return response, nil
}

type progressBody struct {
	progress
	body       io.ReadCloser
	size, read int64
	silence    *time.Timer
	end        func()
	logged     time.Time
}

func (b *progressBody) Read(into []byte) (int, error) {
	n, err := b.body.Read(into)
	b.silence.Reset(b.patience)
	if b.read += int64(n); time.Since(b.logged) >= b.every {
		done := fmt.Sprintf("%.1f MB", float64(b.read)/1e6)
		if b.logged = time.Now(); b.size > 0 {
			done += fmt.Sprintf(" of %.1f", float64(b.size)/1e6)
		}
		b.log.Info("downloading PostgreSQL", "done", done)
	}
	return n, err
}

func (b *progressBody) Close() error {
	defer b.end()
	return b.body.Close()
}
