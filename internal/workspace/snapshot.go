package workspace

import (
	"bytes"
	"context"
	"crypto/sha1" //nolint:gosec // it is how git names a file
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"bridle/internal/fault"
	"bridle/internal/value"
)

// maxChanged bounds the changed files of one snapshot, together.
const maxChanged = 100 << 20

// A blob is a file as git's tree lists it.
type blob struct{ mode, id string }

// snapshot commits the workspace's files to the trusted clone. Git only names the files that are not
// ignored. Their contents are read here, through os.Root, so git runs no filter and follows no link.
func (w Workspace) snapshot(ctx context.Context) (string, error) {
	before, err := w.candidates(ctx)
	if err != nil {
		return "", err
	}
	root, err := os.OpenRoot(string(w.Files()))
	if err != nil {
		return "", err
	}
	defer root.Close()
	var removed, changed bytes.Buffer
	for _, name := range value.Keys(before) {
		mode, content, err := readChange(root, name, before[name], maxChanged-int64(changed.Len()))
		switch {
		case errors.Is(err, errUnchanged):
		case errors.Is(err, errGone):
			fmt.Fprintf(&removed, "D %s\n", quotePath(name))
		case err != nil || ctx.Err() != nil:
			return "", errors.Join(err, ctx.Err())
		default:
			fmt.Fprintf(&changed, "M %s inline %s\ndata %d\n%s\n", mode, quotePath(name), len(content), content)
		}
	}
	g := w.trusted()
	// The closing reset leaves the commit on no branch, so snapshots can be taken side by side.
	g.input = fmt.Appendf(nil, "commit refs/snapshot\nmark :1\ncommitter Bridle <> 0 +0000\ndata 0\nfrom HEAD^0\n%s%s\nget-mark :1\nreset refs/snapshot\n", &removed, &changed)
	return g.run(ctx, "fast-import", "--quiet")
}

// candidates returns the files that the workspace started with, and an empty blob for each new one.
func (w Workspace) candidates(ctx context.Context) (map[string]blob, error) {
	g := w.trusted()
	present, err := g.run(ctx, "--work-tree="+string(w.Files()), "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return nil, err
	}
	files := map[string]blob{}
	for name := range strings.SplitSeq(present, "\x00") {
		if name != "" && !strings.HasSuffix(name, "/") && !strings.Contains(strings.ToLower("/"+name+"/"), "/.git/") {
			files[name] = blob{}
		}
	}
	tracked, err := g.run(ctx, "ls-tree", "-r", "-z", "HEAD")
	for line := range strings.SplitSeq(tracked, "\x00") {
		about, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(about); len(fields) == 3 && fields[1] == "blob" {
			files[name] = blob{fields[0], fields[2]}
		}
	}
	return files, err
}

var (
	errUnchanged = errors.New("unchanged")
	errGone      = errors.New("gone")
)

func readChange(root *os.Root, name string, was blob, room int64) (mode string, content []byte, err error) {
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return "", nil, fault.Invalid("%.200q cannot be read.", name)
	case err == nil && info.Mode().Type() == fs.ModeSymlink:
		target, err := root.Readlink(name)
		return "120000", []byte(target), err
	case err != nil || !info.Mode().IsRegular():
		return "", nil, errGone
	}
	if mode = "100644"; info.Mode()&0o100 != 0 {
		mode = "100755"
	}
	file, err := openOrdinary(root, name, os.O_RDONLY)
	if err != nil {
		return "", nil, fault.Invalid("%.200q cannot be read.", name)
	}
	defer file.Close()
	if was.mode == mode {
		sum := sha1.New() //nolint:gosec // as above
		_, _ = fmt.Fprintf(sum, "blob %d\x00", info.Size())
		if _, err := io.CopyN(sum, file, info.Size()); err == nil && fmt.Sprintf("%x", sum.Sum(nil)) == was.id {
			return "", nil, errUnchanged
		}
	}
	if info.Size() > room {
		return "", nil, fault.Refuse(fault.ErrTooLarge, "With %.200q, the changed files pass %d MiB. Remove or ignore the large ones.", name, maxChanged>>20)
	}
	content, err = io.ReadAll(io.NewSectionReader(file, 0, info.Size()))
	return mode, content, err
}
