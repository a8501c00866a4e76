package skill_test

import (
	"archive/tar"
	"bytes"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"bridle/internal/skill"
)

func loadOne(text string) *skill.Item {
	items, _ := skill.Load(fstest.MapFS{"a/SKILL.md": {Data: []byte(text)}}, "source")
	return append(items, nil)[0]
}

// A skill, with its restrictions, is the same whichever line ends it was saved with.
func FuzzSkillFile(f *testing.F) {
	f.Add("---\nname: a\ndescription: Use when: always\nallowed-tools: Bash(git *), Read\ndisable-model-invocation: true\n---\nRun !`ls $0`.")
	f.Add("---\ndescription: >\n  two\n  lines\narguments: [b, c]\n---\n```!\ncat $b\n```")
	f.Fuzz(func(t *testing.T, text string) {
		it := loadOne(text)
		if it == nil || strings.ContainsAny(text, "\r\ufeff\ufffd") {
			return
		}
		for _, end := range []string{"\r\n", "\r"} {
			saved := loadOne("\ufeff" + strings.ReplaceAll(text, "\n", end))
			if saved == nil || saved.Description != it.Description || !slices.Equal(saved.Tools, it.Tools) || saved.Render("x").Text != it.Render("x").Text {
				t.Fatalf("%+v, and with %q %+v", it, end, saved)
			}
		}
	})
}

// Whatever a person types adds no command, and stays within single quotes in the commands that there are.
func FuzzArguments(f *testing.F) {
	f.Add(`a 'b c' "d\"" it's $(id) !` + "`id`")
	it := loadOne("Do it. !`a $ARGUMENTS` !`a \"x $ARGUMENTS\"` !`a 'x $ARGUMENTS'` !`a \"$(a $ARGUMENTS)\"`")
	literal := regexp.MustCompile(`'[^']*'|\\'`)
	frames := regexp.MustCompile(`^a *$|^a "x ""?"?$|^a "\$\(a *\)"$`)
	f.Fuzz(func(t *testing.T, arguments string) {
		commands := it.Render(arguments).Commands
		if len(commands) != 4 {
			t.Fatalf("the commands are %q", commands)
		}
		for _, command := range commands {
			if bare := literal.ReplaceAllString(command, ""); !frames.MatchString(bare) {
				t.Fatalf("outside quotes, %q has %q", command, bare)
			}
		}
	})
}

// An archive that is taken has only names below its top, and is the same once it is stored and read again.
func FuzzArchive(f *testing.F) {
	f.Add("a/SKILL.md", "b", "a", byte(tar.TypeSymlink))
	f.Add(`a\b`, "c/d", "a/b", byte(tar.TypeLink))
	f.Fuzz(func(t *testing.T, file, link, target string, kind byte) {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		if w.WriteHeader(&tar.Header{Name: file}) != nil || w.WriteHeader(&tar.Header{Name: link, Linkname: target, Typeflag: kind}) != nil || w.Close() != nil {
			return
		}
		tree, err := skill.Unpack(archive.Bytes())
		if err != nil {
			return
		}
		if again, err := skill.Unpack(tree.Zip()); err != nil || again.Digest() != tree.Digest() {
			t.Fatalf("it changed as it was stored (%v)", err)
		}
		files, err := tree.FS()
		if err == nil {
			err = fs.WalkDir(files, ".", func(_ string, _ fs.DirEntry, err error) error { return err })
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
