package backup

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

const workspacesPrefix = "workspaces/"

// writeWorkspaces copies folders, files and links, and follows no link: a model made them. It passes
// over what a running task removes meanwhile.
func writeWorkspaces(ctx context.Context, archive *zip.Writer, dir string) (files int, err error) {
	root, err := os.OpenRoot(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer root.Close()
	err = filepath.WalkDir(dir+string(filepath.Separator), func(full string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, full) // it was joined to dir
		if err == nil && name != "." {
			if err = writeEntry(archive, root, name); err == nil && entry.Type().IsRegular() {
				files++
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		return errors.Join(err, ctx.Err())
	})
	return files, err
}

func writeEntry(archive *zip.Writer, root *os.Root, name string) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	header := &zip.FileHeader{Name: workspacesPrefix + name, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	var content io.Reader = strings.NewReader("")
	switch info.Mode().Type() {
	case fs.ModeDir:
		header.Name += "/"
	case fs.ModeSymlink:
		target, err := root.Readlink(name)
		if err != nil {
			return err
		}
		content = strings.NewReader(target)
	case 0:
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOFOLLOW, 0) // it may have become a pipe
		if err != nil {
			return err
		}
		defer file.Close()
		content = io.LimitReader(file, info.Size())
	default:
		return nil
	}
	entry, err := archive.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(entry, content)
	}
	return err
}

// restoreWorkspaces unpacks beside the workspaces and then moves each into place, so none is left
// half written. One that is already there, as when only the database moves, is kept.
func restoreWorkspaces(ctx context.Context, archive *zip.Reader, dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(dir, ".restoring")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	root, err := os.OpenRoot(staging)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, file := range archive.File {
		if name, ok := strings.CutPrefix(file.Name, workspacesPrefix); ok {
			if err := errors.Join(ctx.Err(), unpack(root, path.Clean(name), file)); err != nil {
				return err
			}
		}
	}
	unpacked, err := os.ReadDir(staging)
	for _, entry := range unpacked {
		target := filepath.Join(dir, entry.Name())
		if _, missing := os.Lstat(target); missing != nil {
			err = errors.Join(err, os.Rename(filepath.Join(staging, entry.Name()), target))
		}
	}
	return err
}

// longestLink is above any system's limit on a path.
const longestLink = 8 << 10

func unpack(root *os.Root, name string, file *zip.File) error {
	if file.Mode().IsDir() {
		return root.Mkdir(name, file.Mode().Perm()|0o700)
	}
	content, err := file.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	if file.Mode().Type() == fs.ModeSymlink {
		target, err := io.ReadAll(io.LimitReader(content, longestLink))
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, file.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content) //nolint:gosec // zip stops at the size that the operator's backup states
	return errors.Join(err, out.Close(), root.Chtimes(name, file.Modified, file.Modified))
}
