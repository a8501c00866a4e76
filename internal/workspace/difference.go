package workspace

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"bridle/internal/fault"
	"bridle/internal/value"
)

// A Change is how one file differs from what the workspace started with.
type Change struct {
	Path   string `json:"path"`
	Status Status `json:"status" enum:"added,changed,removed"`
	// Patch is a unified difference. Note says why there is none, or not all of it.
	Patch string `json:"patch,omitempty"`
	Note  string `json:"note,omitempty"`
}

// A Status is what became of a file.
type Status string

// The statuses.
const (
	Added   Status = "added"
	Changed Status = "changed"
	Removed Status = "removed"
)

const (
	maxChanges = 5000
	// Beyond these a file is still listed, with a note in place of its lines.
	maxPatches = 200
	maxPatch   = 256 << 10
	allPatches = 2 << 20
	// compareTime also ends a git that waits at a named pipe called .gitignore.
	compareTime = time.Minute
)

var errTooMany = fault.Refuse(fault.ErrTooLarge, "More than %d files have changed, which is too many to compare.", maxChanges)

// Difference compares the files with the repository that they started from, or else with what people attached.
func (w Workspace) Difference(ctx context.Context) ([]Change, error) {
	if !w.IsClone() {
		return w.sinceAttached(ctx)
	}
	return w.sinceClone(ctx, "", w.snapshot)
}

// DifferenceAt is the Difference to show beside a call. In a clone the first look fixes it, and a push sends just that.
// Given the branch of a push, it holds only what that push would add.
func (w Workspace) DifferenceAt(ctx context.Context, call int, branch string) ([]Change, error) {
	if !w.IsClone() {
		return w.sinceAttached(ctx)
	}
	return w.sinceClone(ctx, branch, func(ctx context.Context) (string, error) { return w.pinned(ctx, call) })
}

func (w Workspace) sinceClone(ctx context.Context, branch string, snapshot func(context.Context) (string, error)) (changes []Change, err error) {
	ctx, cancel := context.WithTimeout(ctx, compareTime)
	defer cancel()
	now, err := snapshot(ctx)
	if err != nil {
		return nil, err
	}
	g, base := w.trusted(), w.parent(ctx, branch)
	listed, err := g.run(ctx, "diff-tree", "-r", "-z", "--name-status", base, now)
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(strings.Split(listed, "\x00"), 2) {
		if len(pair) == 2 {
			changes = append(changes, Change{Path: pair[1], Status: map[string]Status{"A": Added, "M": Changed, "T": Changed, "D": Removed}[pair[0]]})
		}
	}
	return describe(changes, func(c *Change) error {
		patch, err := g.run(ctx, "diff-tree", "--patch", base, now, "--", c.Path)
		header, lines, found := strings.Cut(patch, "\n@@")
		if found {
			c.Patch = "@@" + lines + "\n"
		}
		switch {
		case strings.Contains(header, "\nBinary files "):
			c.Note = "A binary file."
		case strings.Contains(header, "mode 120000"):
			c.Note = "A link."
		case strings.Contains(header, "\nold mode "):
			c.Note = "Whether it can be run has changed."
		}
		return err
	})
}

func (w Workspace) sinceAttached(ctx context.Context) (changes []Change, err error) {
	statuses := map[string]Status{}
	err = errors.Join(w.Attached().Walk(".", func(f File) bool {
		statuses[f.Path] = Removed
		return true
	}), w.Files().Walk(".", func(f File) bool {
		statuses[f.Path] = map[Status]Status{"": Added, Removed: Changed}[statuses[f.Path]]
		return len(statuses) <= maxChanges
	}))
	if err != nil {
		return nil, err
	}
	for _, name := range value.Keys(statuses) {
		if statuses[name] != Changed || !w.isAsAttached(ctx, name) {
			changes = append(changes, Change{Path: name, Status: statuses[name]})
		}
	}
	return describe(changes, func(c *Change) error {
		before, errBefore := w.Attached().Read(ctx, c.Path, maxPatch)
		after, errAfter := w.Files().Read(ctx, c.Path, maxPatch)
		switch {
		case errors.Is(errors.Join(errBefore, errAfter), fault.ErrTooLarge):
			c.Note = "Too large to compare."
		case errAfter != nil && c.Status != Removed:
			c.Note = "It cannot be read."
		case IsBinary(before) || IsBinary(after):
			c.Note = "A binary file."
		default:
			if _, lines, found := strings.Cut(udiff.Unified("a", "b", string(before), string(after)), "\n@@"); found {
				c.Patch = "@@" + lines
			}
		}
		return nil
	})
}

func (w Workspace) isAsAttached(ctx context.Context, name string) bool {
	before, err := w.Attached().Read(ctx, name, maxChanged)
	if err != nil {
		return false
	}
	after, err := w.Files().Read(ctx, name, int64(len(before)))
	return err == nil && bytes.Equal(before, after)
}

// describe fills in the patches, as far as a person could read them.
func describe(changes []Change, fill func(*Change) error) ([]Change, error) {
	if len(changes) > maxChanges {
		return nil, errTooMany
	}
	size := 0
	for i := range changes {
		c := &changes[i]
		if i >= maxPatches || size > allPatches {
			c.Note = "Not shown: the whole difference is too long."
		} else if err := fill(c); err != nil {
			return nil, err
		}
		if len(c.Patch) > maxPatch {
			c.Patch, c.Note = value.Cut(c.Patch, maxPatch), "Only the start is shown."
		}
		size += len(c.Patch)
	}
	return changes, nil
}
