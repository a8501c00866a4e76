package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Erase removes the workspace, if there is one.
func (w Workspace) Erase() error {
	// A command may have left folders read-only, as Go's module cache does. The walk follows no link.
	_ = filepath.WalkDir(string(w), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // a folder; RemoveAll reports what remains
		}
		return nil
	})
	return os.RemoveAll(string(w))
}
