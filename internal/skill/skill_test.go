package skill_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/go-json-experiment/json"

	"bridle/internal/skill"
)

func check(t *testing.T, ok bool, format string, args ...any) {
	t.Helper()
	if !ok {
		t.Fatalf(format, args...)
	}
}

type expected struct {
	Name, Description, Error, Plugin string
	Kind                             skill.Kind
	Tools, Files                     []string
	ModelInvocable                   *bool `json:"model_invocable"`
	Fork                             bool
	Render                           struct {
		Arguments        string
		Contains, Absent []string
	}
}

func (want expected) match(t *testing.T, it *skill.Item) {
	t.Helper()
	plain := func(text string) string {
		return strings.Join(strings.Fields(strings.ReplaceAll(text, `\n`, " ")), " ")
	}
	check(t, it.Name == want.Name && plain(it.Description) == plain(want.Description), "got %q: %q", it.Name, it.Description)
	check(t, it.Kind == cmp.Or(want.Kind, skill.Skill) && it.Plugin == want.Plugin && it.Fork == want.Fork, "got %+v", it)
	check(t, want.Tools == nil || slices.Equal(it.Tools, want.Tools), "got the tools %q", it.Tools)
	check(t, want.ModelInvocable == nil || it.ModelInvocable == *want.ModelInvocable, "got model_invocable %v", it.ModelInvocable)
	for _, file := range want.Files {
		_, err := it.Read(file)
		check(t, err == nil, "%s: %v", file, err)
	}
	text := it.Render(want.Render.Arguments).Text
	for _, part := range want.Render.Contains {
		check(t, strings.Contains(text, strings.NewReplacer("<skill>", it.Base(), "<plugin>", it.Mount()).Replace(part)), "%q is missing from %q", part, text)
	}
	for _, part := range want.Render.Absent {
		check(t, !strings.Contains(text, part), "%q is in %q", part, text)
	}
}

func TestCasesLoadFromTheirFoldersAndFromTheirBundles(t *testing.T) {
	files, _ := filepath.Glob("testdata/cases/*/expected.json")
	check(t, len(files) > 10, "the cases are missing")
	for _, file := range files {
		t.Run(filepath.Base(filepath.Dir(file)), func(t *testing.T) {
			var want expected
			data, _ := os.ReadFile(file)
			check(t, json.Unmarshal(data, &want, json.MatchCaseInsensitiveNames(true)) == nil, "bad case")
			source := os.DirFS(filepath.Dir(file))
			items, problems := skill.Load(source, "case")
			if want.Error != "" {
				check(t, len(items) == 0 && len(problems) == 1 && strings.HasSuffix(problems[0].Path, ".md"), "got %v, %v", items, problems)
				return
			}
			check(t, len(items) == 1 && len(problems) == 0, "got %v, %v", items, problems)
			want.match(t, items[0])

			tree, err := skill.Collect(source)
			check(t, err == nil, "%v", err)
			bundle, _ := skill.OpenBundle(tree.Bundle(items[0]).Zip())
			again, _ := skill.Load(bundle, "")
			check(t, len(again) == 1 && again[0].Key == items[0].Key, "the bundle has %v", again)
			want.match(t, again[0])
		})
	}
}

func one(t *testing.T, text string) *skill.Item {
	t.Helper()
	items, problems := skill.Load(fstest.MapFS{"a/SKILL.md": {Data: []byte(text)}}, "")
	check(t, len(items) == 1, "got %v", problems)
	return items[0]
}

func TestArguments(t *testing.T) {
	for _, c := range []struct{ body, arguments, want string }{
		{"Do it.", "now", "Do it.\n\nARGUMENTS: now"},
		{"$ARGUMENTS[1] $from|$to|$third|$HOME", `a "b c"`, "b c a|b c||$HOME"},
		{"$0|$1|$2", `it's Ann's 'x y'`, "it's|Ann's|x y"},
		{"$ARGUMENTS", "{baseDir} $0 !`id`", "\n\n{baseDir} $0 !`id`"},
		{"Use mcp__billing__get_invoice, x=!`no`", "", "Use billing_get_invoice, x=!`no`"},
	} {
		got := one(t, "---\narguments: [from, to, third]\n---\n"+c.body).Render(c.arguments)
		check(t, strings.HasSuffix(got.Text, c.want) && got.Commands == nil, "%q gave %+v", c.body, got)
	}
}

func TestAnArgumentStaysTextInAnInlineCommand(t *testing.T) {
	const typed = `a'b"c;$(echo)$HOME`
	commands := one(t, "!`printf %s \"$ARGUMENTS\"` !`printf %s '$ARGUMENTS'` !`printf %s \"$(printf %s \"$ARGUMENTS\")\"`\n```!\nprintf %s $0\n```").Render(typed).Commands
	check(t, len(commands) == 4, "got %q", commands)
	for _, command := range commands {
		out, err := exec.CommandContext(t.Context(), "sh", "-c", command).Output()
		check(t, string(out) == typed, "%s printed %q, %v", command, out, err)
	}
}

func TestFrontmatterThatIsNotYAMLLosesNoRestriction(t *testing.T) {
	it := one(t, "---  \nname: 007\ndescription: Use when: asked\ndisable-model-invocation: YES\nother: a: b\n---\nBody")
	check(t, it.Name == "007" && it.Description == "Use when: asked" && !it.ModelInvocable, "got %+v", it)
}

func TestABrokenSkillIsReportedAndTheRestLoad(t *testing.T) {
	items, problems := skill.Load(fstest.MapFS{
		"good/SKILL.md":                {Data: []byte("---\nhooks: {}\nallowed-tools: Bash WebSearch\n---\nRun `uv run {baseDir}/x.py`")},
		"empty/SKILL.md":               {},
		"latin/SKILL.md":               {Data: []byte("caf\xe9")},
		"p/.claude-plugin/plugin.json": {Data: []byte("{")},
		".claude/agents/a.md":          {Data: []byte("---\nname: a\n---\nNo description")},
		".claude/commands/ship.md":     {Data: []byte("Ship $ARGUMENTS")},
	}, "")
	check(t, len(items) == 2 && items[0].Key == "ship" && len(problems) == 4, "got %v, %v", items, problems)
	report := items[1].Report(skill.Host{Tool: func(string) bool { return true }, Program: func(string) bool { return false }})
	check(t, len(report.Unsupported) == 3 && slices.Contains(report.Supplied, "{baseDir} becomes /skills/good."), "got %q", report)
}

func tarOf(headers ...tar.Header) []byte {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, h := range headers {
		_ = w.WriteHeader(&h)
		_, _ = w.Write(bytes.Repeat([]byte("x"), int(h.Size)))
	}
	_ = w.Close()
	return packed.Bytes()
}

func TestArchivesThatEscapeLinkOutOrExpandAreRefused(t *testing.T) {
	link := func(name, to string) tar.Header {
		return tar.Header{Name: name, Linkname: to, Typeflag: tar.TypeSymlink}
	}
	var bomb bytes.Buffer
	w := zip.NewWriter(&bomb)
	file, _ := w.Create("zeros")
	_, _ = io.Copy(file, bytes.NewReader(make([]byte, skill.MaxBytes+1)))
	_ = w.Close()
	for i, c := range []struct {
		archive []byte
		want    string
	}{
		{tarOf(tar.Header{Name: "../x"}), "leads out"},
		{tarOf(tar.Header{Name: "/x"}), "leads out"},
		{tarOf(link("a/b", "../../x")), "link that leads out"},
		{tarOf(link("a", "/x")), "link that leads out"},
		{tarOf(tar.Header{Name: "a/b", Linkname: "../x", Typeflag: tar.TypeLink}), "link that leads out"},
		{tarOf(link("a/b", "..")), "circle"},
		{bomb.Bytes(), "more than 100 MiB"},
		{[]byte("words"), "not a whole zip"},
	} {
		_, err := skill.Unpack(c.archive)
		check(t, err != nil && strings.Contains(err.Error(), c.want), "%d: got %v", i, err)
	}

	tree, err := skill.Unpack(tarOf(tar.Header{Name: "./a/SKILL.md", Size: 1}, tar.Header{Name: "shared/n", Size: 2}, link("a/docs", "../shared")))
	check(t, err == nil, "%v", err)
	source, _ := tree.FS()
	items, _ := skill.Load(source, "")
	content, _ := items[0].Read("docs/n")
	check(t, string(content) == "xx", "a link within the archive gave %q", content)
}
