package skill

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// claudeKeys are the frontmatter keys that Claude Code knows beyond the standard's.
var claudeKeys = []string{
	"when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable", "context", "agent", "model", "effort", "hooks", "paths", "shell", "version",
	"tools", "disallowedTools", "disallowed-tools", "skills", "color", "permissionMode", "maxTurns", "mcpServers", "memory", "background", "isolation",
}

// Claude is what Claude Code's conventions say of an item.
type Claude struct {
	// Plugin is the name of the plugin that holds it.
	Plugin string
	// Command marks a command file.
	Command                       bool
	ModelInvocable, UserInvocable bool
	// Fork means that it is the task of a run of its own: of Agent, or else of the agent that loads it.
	Fork  bool
	Agent string
	// Hint shows what to type after its name, and WhenToUse adds to its description.
	Hint, WhenToUse string
	// Denied lists the tools that a subagent must not have, and Skills the skills that it uses.
	Denied, Skills []string

	plugin *plugin
	// below is a command's path from the folder of commands. Where that has folders, shortKey and longKey are its
	// names without and with them.
	below, shortKey, longKey string
}

func (it *Item) readClaude(in *plugin) error {
	f := it.front
	it.ModelInvocable, it.UserInvocable = !f.flag("disable-model-invocation", false), f.flag("user-invocable", true)
	it.Fork, it.Hint, it.WhenToUse = f.text("context") == "fork", f.text("argument-hint"), f.text("when_to_use")
	it.Agent, it.plugin = f.text("agent"), in
	if it.Kind == Subagent {
		if it.Description == "" {
			return errors.New("a subagent needs a description")
		}
		it.Key, it.Tools, it.Denied, it.Skills = slug(it.Name), f.list("tools"), f.list("disallowedTools"), f.list("skills")
		it.ModelInvocable, it.UserInvocable = false, false
	}
	prefix := ""
	if in != nil {
		if !it.Command {
			it.Key = cmp.Or(slug(it.Name), it.Key)
		}
		it.Plugin, it.Root, prefix = in.Name, in.root, slug(in.Name)+":"
	}
	if folder := path.Dir(it.below); folder != "." {
		it.shortKey, it.longKey = prefix+it.Key, prefix
		for name := range strings.SplitSeq(folder, "/") {
			it.longKey += slug(name) + ":"
		}
		it.longKey += it.Key
	}
	it.Key = cmp.Or(it.longKey, prefix+it.Key)
	return nil
}

// shortenKeys drops the folders from the name of each command that needs none to be told apart.
func shortenKeys(items []*Item) {
	claims := map[string]int{}
	for _, it := range items {
		claims[cmp.Or(it.shortKey, it.Key)]++
	}
	for _, it := range items {
		if claims[it.shortKey] == 1 {
			it.Key = it.shortKey
		}
	}
}

// AlsoNamed reports whether the item is a command in a folder that has this name, with its folders or without.
func (it *Item) AlsoNamed(name string) bool {
	return name != "" && (name == it.shortKey || name == it.longKey)
}

// searchClaude reports whether a folder is a plugin, or one of commands or subagents, and loads it if so.
func (l *loader) searchClaude(folder string) bool {
	if l.exists(folder, marketplacePath) {
		l.readMarketplace(folder)
	}
	if l.exists(folder, manifestPath) || l.listed[folder] != nil || l.looksLikePlugin(folder) {
		l.searchPlugin(folder)
		return true
	}
	name, parent := l.folderName(folder), path.Dir(folder)
	if name != "agents" && name != "commands" || parent != "." && path.Base(parent) != ".claude" || l.exists(folder, "SKILL.md") {
		return false
	}
	l.searchFiles(folder, folder, name == "commands", nil)
	return true
}

func (l *loader) exists(folder, name string) bool {
	_, err := fs.Stat(l.source, path.Join(folder, name))
	return err == nil
}

// searchFiles loads each Markdown file at or below a path, as a command or else as a subagent. top is where the search began.
func (l *loader) searchFiles(top, place string, commands bool, in *plugin) {
	if path.Ext(place) == ".md" {
		if it := (&Item{Kind: Subagent, Path: place}); !commands {
			l.add(it, in)
		} else if path.Base(place) != "README.md" {
			it.Kind, it.Command, it.below = Skill, true, within(top, place)
			l.add(it, in)
		}
		return
	}
	files, folders := l.list(place)
	for _, below := range append(slices.DeleteFunc(files, func(file string) bool { return path.Ext(file) != ".md" }), folders...) {
		l.searchFiles(top, below, commands, in)
	}
}
