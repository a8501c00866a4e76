package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

// A folder is the cluster's home. On Linux it is reached through an open descriptor, so its path
// may be longer than a socket's can be, and its parents may be closed to the user who runs postgres.
type folder struct {
	handle *os.File
	// owner is who runs postgres when Bridle runs as root, which postgres refuses to be.
	owner *syscall.Credential
}

func openFolder(dir string, create bool) (*folder, error) {
	dir, err := filepath.Abs(dir)
	if err == nil && create {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return nil, err
	}
	f := &folder{}
	if f.handle, err = os.Open(dir); err != nil || !create || os.Geteuid() != 0 { //nolint:gosec // the operator's folder
		return f, err
	}
	if f.owner, err = unprivileged(f.handle); err != nil {
		return nil, err
	}
	return f, f.handle.Chown(int(f.owner.Uid), int(f.owner.Gid))
}

// unprivileged picks the folder's owner if that is not root, else a system account.
func unprivileged(handle *os.File) (*syscall.Credential, error) {
	var stat syscall.Stat_t
	if err := syscall.Fstat(int(handle.Fd()), &stat); err != nil || stat.Uid != 0 {
		return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, err
	}
	for _, name := range []string{"postgres", "nobody"} {
		if account, err := user.Lookup(name); err == nil {
			uid, _ := strconv.ParseInt(account.Uid, 10, 64)
			gid, _ := strconv.ParseInt(account.Gid, 10, 64)
			return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, nil //nolint:gosec // ids are 32 bits
		}
	}
	return nil, errors.New("PostgreSQL cannot run as root, and there is no user postgres or nobody: run Bridle as another user")
}

func (f *folder) path(name string) string { return filepath.Join(f.handle.Name(), name) }

func (f *folder) through(descriptor uintptr) string {
	if runtime.GOOS != "linux" {
		return f.handle.Name()
	}
	return fmt.Sprint("/proc/self/fd/", descriptor)
}

func (f *folder) short() string { return f.through(f.handle.Fd()) }

// inChild is the path of name for a command, which has the folder as its first extra file.
func (f *folder) inChild(name string) string { return filepath.Join(f.through(3), name) }

func (f *folder) write(name, content string) error {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err == nil && f.owner != nil {
		err = file.Chown(int(f.owner.Uid), int(f.owner.Gid))
	}
	return errors.Join(err, file.Sync(), file.Close())
}

// ErrLocked means that another process holds a lock.
var ErrLocked = errors.New("locked")

// Lock takes an exclusive lock on a file, which lasts until the file is closed.
func Lock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600) //nolint:gosec // the operator's folder
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, ErrLocked
		}
		return nil, err
	}
	return file, nil
}

func waitForLock(ctx context.Context, path string) (*os.File, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for {
		if file, err := Lock(path); !errors.Is(err, ErrLocked) {
			return file, err
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return nil, fmt.Errorf("an earlier PostgreSQL is still running in %s", filepath.Dir(path))
		}
	}
}
