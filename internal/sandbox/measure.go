package sandbox

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"bridle/internal/value"
)

// processes returns the folder of each of the command's processes, in the sandbox's own /proc.
func (t *tree) processes() []string {
	proc := fmt.Sprintf("/proc/%d/root/proc", t.First)
	// Until the sandbox is set up, that path leads to the machine's /proc.
	if namespace, _ := os.Readlink(proc + "/1/ns/pid"); namespace != fmt.Sprintf("pid:[%d]", t.Namespace) {
		return nil
	}
	folders, _ := filepath.Glob(proc + "/[0-9]*") // the pattern is sound
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == proc+"/1" })
}

// memory adds up what the processes hold. Their programs' own pages do not count.
func (t *tree) memory() (bytes int64) {
	for _, folder := range t.processes() {
		status, _ := os.ReadFile(folder + "/status") //nolint:gosec // under /proc; one that has ended holds nothing
		for line := range strings.Lines(string(status)) {
			if name, rest, _ := strings.Cut(line, ":"); name == "RssAnon" || name == "RssShmem" {
				var kib int64
				_, _ = fmt.Sscan(rest, &kib)
				bytes += kib << 10
			}
		}
	}
	return bytes
}

func (t *tree) commandLines() (lines []string) {
	const most = 10
	for _, folder := range t.processes() {
		if raw, _ := os.ReadFile(folder + "/cmdline"); len(raw) > 0 { //nolint:gosec // under /proc
			lines = append(lines, value.Clean(strings.Join(strings.Fields(strings.ReplaceAll(string(raw), "\x00", " ")), " "), 120))
		}
	}
	if len(lines) > most {
		return append(lines[:most], fmt.Sprintf("and %d more", len(lines)-most))
	}
	return lines
}

// diskUse counts a block for even an empty file, so that the number of files is bounded too.
func diskUse(folder string) (bytes int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil //nolint:nilerr // the command may be changing the tree
		}
		if info, err := entry.Info(); err == nil {
			if stat, ok := info.Sys().(*syscall.Stat_t); ok {
				bytes += max(stat.Blocks*512, 4096)
			}
		}
		return nil
	})
	return bytes
}
