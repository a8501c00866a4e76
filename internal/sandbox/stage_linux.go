package sandbox

import (
	"fmt"
	"os"
	"syscall"
)

// stage lets Owner reach folders whose parents are closed to it. It gives the calling thread, which
// must be locked and never used again, mounts of its own, and shows the folders under its /tmp.
func stage(mounts []Mount) (staged []Mount, err error) {
	if err := syscall.Unshare(syscall.CLONE_NEWNS); err != nil {
		return nil, fmt.Errorf("root may not make a mount namespace here, so run Bridle as another user: %w", err)
	}
	if err := syscall.Mount("", "/", "", syscall.MS_REC|syscall.MS_SLAVE, ""); err != nil {
		return nil, err
	}
	var handles []*os.File
	for _, m := range mounts {
		handle, err := os.Open(m.From)
		if err != nil {
			return nil, err
		}
		defer handle.Close()
		handles = append(handles, handle)
	}
	if err := syscall.Mount("tmpfs", "/tmp", "tmpfs", 0, "mode=755"); err != nil {
		return nil, err
	}
	for i, handle := range handles {
		at := fmt.Sprint("/tmp/", i)
		if err := os.Mkdir(at, 0o700); err != nil {
			return nil, err
		}
		if err := syscall.Mount(fmt.Sprint("/proc/thread-self/fd/", handle.Fd()), at, "", syscall.MS_BIND, ""); err != nil {
			return nil, err
		}
		staged = append(staged, Mount{From: at, To: mounts[i].To})
	}
	return staged, nil
}
