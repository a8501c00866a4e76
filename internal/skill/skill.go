// Package skill reads skills by the Agent Skills standard. What Claude Code adds to that standard is
// in the files named claude_*.go. Nothing here runs anything.
package skill

import (
	"io/fs"
	"path"
	"regexp"
	"strings"
)

// A Kind says whether an item is loaded by an agent, or is one.
type Kind string

// The kinds. A command file is a skill with no folder.
const (
	Skill    Kind = "skill"
	Subagent Kind = "subagent"
)

// An Item is one skill or subagent.
type Item struct {
	Kind              Kind
	Name, Description string
	// Key is its name in the configuration and after a slash: its folder's, or plugin:name.
	Key  string
	Body string
	// Tools holds the entries of allowed-tools or tools, as written.
	Tools []string
	// Path is that of its file in Source.
	Path   string
	Source fs.FS
	// Root is the folder of Source whose files come with it, at Mount. It is empty for a lone file.
	Root string
	Claude

	front frontmatter
	scan  scan
}

// A Problem is why one file did not load.
type Problem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
}

// Mount is where agents see the files that come with the item, or empty if none do.
func (it *Item) Mount() string {
	switch {
	case it.Root == "":
		return ""
	case it.Plugin != "":
		return "/plugins/" + slug(it.Plugin)
	}
	return "/skills/" + it.Key
}

// Files holds what is at Mount.
func (it *Item) Files() (fs.FS, error) { return fs.Sub(it.Source, it.Root) }

// Base is the item's own folder, as agents see it. An item without one has its plugin's.
func (it *Item) Base() string {
	if it.Kind == Subagent || it.Command {
		return it.Mount()
	}
	return path.Join(it.Mount(), within(it.Root, path.Dir(it.Path)))
}

// Read returns one of the item's files, by its path from Base or as agents see it.
func (it *Item) Read(name string) ([]byte, error) {
	if !path.IsAbs(name) {
		name = path.Join(it.Base(), name)
	}
	inside, ok := strings.CutPrefix(path.Clean(name), it.Mount()+"/")
	if !ok || it.Root == "" {
		return nil, fs.ErrNotExist
	}
	return fs.ReadFile(it.Source, path.Join(it.Root, inside))
}

// within returns the path of name from a folder that holds it.
func within(folder, name string) string {
	if name == folder {
		return "."
	}
	return strings.TrimPrefix(name, folder+"/")
}

var notInKey = regexp.MustCompile(`[^A-Za-z0-9_.-]+`)

func slug(name string) string { return strings.Trim(notInKey.ReplaceAllString(name, "-"), "-_.") }

func firstParagraph(body string) string {
	paragraph, _, _ := strings.Cut(strings.TrimSpace(body), "\n\n")
	return strings.Join(strings.Fields(strings.TrimLeft(paragraph, "# ")), " ")
}
