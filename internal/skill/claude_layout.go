package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// claudeKeys are the frontmatter keys that Claude Code knows beyond the standard's.
var claudeKeys = []string{
	"when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable", "context", "agent", "model", "effort", "hooks", "paths", "shell", "version",
	"tools", "disallowedTools", "disallowed-tools", "skills", "color", "permissionMode", "maxTurns", "mcpServers", "memory", "background", "isolation",
}

// Claude is what Claude Code's conventions say of an item.
type Claude struct {
	// Plugin is the name in the manifest of the plugin that holds it.
	Plugin string
	// Command marks a command file.
	Command                       bool
	ModelInvocable, UserInvocable bool
	// Fork means that it was written to be a subagent's task.
	Fork bool
	// Hint shows what to type after its name, and WhenToUse adds to its description.
	Hint, WhenToUse string
	// Denied lists the tools that a subagent must not have, and Skills the skills that it uses.
	Denied, Skills []string

	// extras are the parts of its plugin that only Claude Code can run.
	extras []string
}

func (it *Item) readClaude(in *plugin) error {
	f := it.front
	it.ModelInvocable, it.UserInvocable = !f.flag("disable-model-invocation", false), f.flag("user-invocable", true)
	it.Fork, it.Hint, it.WhenToUse = f.text("context") == "fork", f.text("argument-hint"), f.text("when_to_use")
	if it.Kind == Subagent {
		if it.Description == "" {
			return errors.New("a subagent needs a description")
		}
		it.Key, it.Tools, it.Denied, it.Skills = slug(it.Name), f.list("tools"), f.list("disallowedTools"), f.list("skills")
		it.ModelInvocable, it.UserInvocable = false, false
	}
	if in != nil {
		if !it.Command {
			it.Key = cmp.Or(slug(it.Name), it.Key)
		}
		it.Plugin, it.root, it.extras, it.Key = in.name, in.root, in.extras, slug(in.name)+":"+it.Key
	}
	return nil
}

type plugin struct {
	name, root string
	extras     []string
}

type manifest struct {
	Name     string         `json:"name"`
	Skills   jsontext.Value `json:"skills"`
	Commands jsontext.Value `json:"commands"`
	Agents   jsontext.Value `json:"agents"`
	Hooks    jsontext.Value `json:"hooks"`
	Servers  jsontext.Value `json:"mcpServers"`
}

const manifestPath = ".claude-plugin/plugin.json"

// searchClaude reports whether a folder is a plugin, or one of commands or subagents, and loads it if so.
func (l *loader) searchClaude(folder string) bool {
	if l.exists(folder, manifestPath) {
		l.searchPlugin(folder)
		return true
	}
	name, parent := l.folderName(folder), path.Dir(folder)
	if name != "agents" && name != "commands" || parent != "." && path.Base(parent) != ".claude" || l.exists(folder, "SKILL.md") {
		return false
	}
	l.searchFiles(folder, name == "commands", nil)
	return true
}

func (l *loader) exists(folder, name string) bool {
	_, err := fs.Stat(l.source, path.Join(folder, name))
	return err == nil
}

func (l *loader) searchPlugin(root string) {
	var m manifest
	text, err := l.text(path.Join(root, manifestPath))
	if err == nil {
		err = json.Unmarshal([]byte(text), &m)
	}
	p := &plugin{name: cmp.Or(m.Name, l.folderName(root)), root: root}
	if err == nil && slug(p.name) == "" {
		err = errors.New("its name needs a letter from a to z, or a digit")
	}
	if err != nil {
		l.fail(path.Join(root, manifestPath), fmt.Errorf("the plugin's manifest cannot be read: %v", err)) //nolint:errorlint // fail would unwrap it
		return
	}
	if m.Hooks != nil || l.exists(root, "hooks/hooks.json") {
		p.extras = append(p.extras, "Its plugin has hooks, which Bridle does not run.")
	}
	if m.Servers != nil || l.exists(root, ".mcp.json") {
		p.extras = append(p.extras, "Its plugin brings MCP servers, which are not started. Add them with bridle servers import.")
	}
	if files, _ := l.list(root); skillFile(files) != "" {
		l.add(&Item{Kind: Skill, Path: skillFile(files)}, p)
	}
	for _, folder := range p.places("skills", m.Skills) {
		l.search(folder, p)
	}
	for _, place := range p.places("commands", m.Commands) {
		l.searchFiles(place, true, p)
	}
	for _, place := range p.places("agents", m.Agents) {
		l.searchFiles(place, false, p)
	}
}

// places returns the usual folder, and those within the plugin that its manifest adds as one path or a list.
func (p *plugin) places(usual string, added jsontext.Value) (places []string) {
	names := []string{""}
	if json.Unmarshal(added, &names[0]) != nil {
		_ = json.Unmarshal(added, &names) // any other form adds nothing
	}
	for _, name := range append(names, usual) {
		if place := path.Join(p.root, name); name != "" && fs.ValidPath(path.Clean(name)) && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	return places
}

// searchFiles loads each Markdown file at or below a path, as a command or else as a subagent.
func (l *loader) searchFiles(place string, commands bool, in *plugin) {
	if path.Ext(place) == ".md" {
		if it := (&Item{Kind: Subagent, Path: place}); !commands {
			l.add(it, in)
		} else if path.Base(place) != "README.md" {
			it.Kind, it.Command = Skill, true
			l.add(it, in)
		}
		return
	}
	files, folders := l.list(place)
	for _, below := range append(slices.DeleteFunc(files, func(file string) bool { return path.Ext(file) != ".md" }), folders...) {
		l.searchFiles(below, commands, in)
	}
}
