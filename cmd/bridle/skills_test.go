package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"bridle/internal/skill"
)

func TestOnlyWhatCanBeInstalledLeavesAClaudeFolder(t *testing.T) {
	folder := filepath.Join(t.TempDir(), ".claude")
	files := map[string]bool{"skills/tone/SKILL.md": true, "commands/fix.md": true, "agents/critic.md": true, ".credentials.json": false, "projects/a/talk.jsonl": false}
	content := fstest.MapFS{}
	for name := range files {
		content[name] = &fstest.MapFile{Data: []byte("sample")}
	}
	if err := os.CopyFS(folder, content); err != nil {
		t.Fatal(err)
	}
	body, err := (&skillsInstallCommand{Source: folder}).body()
	if err != nil {
		t.Fatal(err)
	}
	archive, _ := body["archive"].([]byte)
	sent, err := skill.OpenBundle(archive)
	if err != nil {
		t.Fatal(err)
	}
	for name, wanted := range files {
		if _, err := fs.Stat(sent, name); (err == nil) != wanted {
			t.Errorf("%s: sent is %v, want %v", name, err == nil, wanted)
		}
	}
}
