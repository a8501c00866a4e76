package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"bridle/internal/value"
)

const manifestPath, marketplacePath = ".claude-plugin/plugin.json", ".claude-plugin/marketplace.json"

// A manifest is a plugin's own, or its entry in a marketplace.
type manifest struct {
	Name     string         `json:"name"`
	Skills   jsontext.Value `json:"skills,omitzero"`
	Commands jsontext.Value `json:"commands,omitzero"`
	Agents   jsontext.Value `json:"agents,omitzero"`
	Hooks    jsontext.Value `json:"hooks,omitzero"`
	Servers  jsontext.Value `json:"mcpServers,omitzero"`
	Options  jsontext.Value `json:"userConfig,omitzero"`
	// Settings holds what an admin gave for the options. Only Bridle writes it.
	Settings map[string]string `json:"bridleSettings,omitempty"`
	Rest     jsontext.Value    `json:",embed"`
}

type plugin struct {
	manifest
	root string
	// file is where its manifest was read. amended means that its bundle needs one written, to load as it does here.
	file    string
	amended bool
	// extras are the parts that only Claude Code can run.
	extras []string
}

func (l *loader) decode(file string, into any) error {
	text, err := l.text(file)
	if err != nil {
		return err
	}
	return json.Unmarshal([]byte(text), into)
}

// readMarketplace notes the plugins that a marketplace has in its own folders, which need no manifest.
func (l *loader) readMarketplace(folder string) {
	var market struct {
		Metadata struct {
			Root string `json:"pluginRoot"`
		} `json:"metadata"`
		Plugins []manifest `json:"plugins"`
	}
	file := path.Join(folder, marketplacePath)
	if err := l.decode(file, &market); err != nil {
		l.fail(file, fmt.Errorf("the marketplace cannot be read: %v", err)) //nolint:errorlint // fail would unwrap it
		return
	}
	var elsewhere []string
	entries := map[string][]manifest{}
	for _, entry := range market.Plugins {
		source := gjson.GetBytes(entry.Rest, "source").Str
		root := path.Join(folder, source)
		if !l.exists(root, ".") {
			root = path.Join(folder, market.Metadata.Root, source)
		}
		if source == "" || !l.exists(root, ".") {
			elsewhere = append(elsewhere, entry.Name)
		} else {
			entries[root] = append(entries[root], entry)
		}
	}
	for root, sharing := range entries {
		if len(sharing) == 1 { // several are only selections from one folder, whose items load by themselves
			l.listed[root] = &plugin{manifest: sharing[0], root: root, file: file, amended: true}
		}
	}
	if elsewhere != nil {
		l.fail(file, fmt.Errorf("it lists plugins that are kept elsewhere, so install each from its own address: %s", value.Cut(strings.Join(elsewhere, ", "), 500)))
	}
}

// looksLikePlugin recognises one that has no manifest and is in no marketplace. A project's folders are laid
// out alike, so the source's own counts only if an item speaks of its plugin.
func (l *loader) looksLikePlugin(folder string) bool {
	parts := slices.DeleteFunc([]string{"skills", "commands", "agents"}, func(part string) bool { return !l.exists(folder, part) })
	name := l.folderName(folder)
	switch {
	case len(parts) == 0 || name == ".claude" || slug(name) == "" || l.exists(folder, "SKILL.md") || l.exists(folder, "skill.md") || l.exists(folder, marketplacePath):
		return false
	case folder != "." && (len(parts) > 1 || path.Base(path.Dir(folder)) == "plugins"):
		return true
	}
	for _, pattern := range []string{"skills/*/SKILL.md", "commands/*.md", "agents/*.md"} {
		files, _ := fs.Glob(l.source, path.Join(folder, pattern)) // a folder whose name is a bad pattern has no matches
		for _, file := range files {
			if text, _ := l.text(file); strings.Contains(text, "${CLAUDE_PLUGIN_") { // what cannot be read is reported when it is loaded
				return true
			}
		}
	}
	return false
}

// readPlugin lays a plugin's own manifest, if it has one, over its entry in a marketplace.
func (l *loader) readPlugin(root string) (*plugin, error) {
	p := cmp.Or(l.listed[root], &plugin{root: root, file: root, amended: true})
	if l.exists(root, manifestPath) {
		var own manifest
		p.file = path.Join(root, manifestPath)
		if err := l.decode(p.file, &own); err != nil {
			return p, err
		}
		p.amended = false
		for mine, listed := range map[*jsontext.Value]jsontext.Value{
			&own.Skills: p.Skills, &own.Commands: p.Commands, &own.Agents: p.Agents, &own.Hooks: p.Hooks, &own.Servers: p.Servers, &own.Options: p.Options,
		} {
			if *mine == nil && listed != nil {
				*mine, p.amended = listed, true
			}
		}
		p.manifest = own
	}
	if p.Name = cmp.Or(p.Name, l.folderName(root)); slug(p.Name) == "" {
		return p, errors.New("its name needs a letter from a to z, or a digit")
	}
	return p, nil
}

func (l *loader) searchPlugin(root string) {
	p, err := l.readPlugin(root)
	if err != nil {
		l.fail(p.file, fmt.Errorf("the plugin's manifest cannot be read: %v", err)) //nolint:errorlint // fail would unwrap it
		return
	}
	if p.Hooks != nil || l.exists(root, "hooks/hooks.json") {
		p.extras = append(p.extras, "Its plugin has hooks, which Bridle does not run.")
	}
	if p.Servers != nil || l.exists(root, ".mcp.json") {
		p.extras = append(p.extras, "Its plugin brings MCP servers, which are not started. Add them with bridle servers import.")
	}
	files, folders := l.list(root)
	if skillFile(files) != "" {
		l.add(&Item{Kind: Skill, Path: skillFile(files)}, p)
	}
	skills, commands, agents := p.places("skills", p.Skills), p.places("commands", p.Commands), p.places("agents", p.Agents)
	for _, folder := range skills {
		l.search(folder, p)
	}
	l.addNamedCommands(p)
	for _, place := range commands {
		l.searchFiles(place, place, true, p)
	}
	for _, place := range agents {
		l.searchFiles(place, place, false, p)
	}
	if p.file != path.Join(root, manifestPath) && skillFile(files) == "" { // nothing says that the rest of the folder belongs to it
		for _, folder := range folders {
			if !slices.ContainsFunc(slices.Concat(skills, commands, agents), func(place string) bool { return place == root || strings.HasPrefix(place+"/", folder+"/") }) {
				l.search(folder, nil)
			}
		}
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

// addNamedCommands loads the commands that a manifest gives by name, each with its text or its file.
func (l *loader) addNamedCommands(p *plugin) {
	named := gjson.ParseBytes(p.Commands)
	if !named.IsObject() {
		return
	}
	for name, command := range named.ForEach {
		it, text, err := &Item{Kind: Skill, Path: p.file, Claude: Claude{Command: true}}, command.Get("content").Str, error(nil)
		if source := path.Clean(command.Get("source").Str); text == "" && source != "." && fs.ValidPath(source) {
			it.Path = path.Join(p.root, source)
			text, err = l.text(it.Path)
		} else if text == "" {
			err = fmt.Errorf("the command %.80q needs content, or a source inside the plugin", name.Str)
		}
		if err == nil {
			it.front, it.Body, err = split(text)
		}
		if err != nil {
			l.fail(it.Path, err)
			continue
		}
		for member, key := range map[string]string{"description": "description", "argumentHint": "argument-hint", "allowedTools": "allowed-tools"} {
			if given := command.Get(member); given.Exists() {
				it.front[key] = nil
				for _, word := range given.Array() {
					it.front[key] = append(it.front[key], word.String())
				}
			}
		}
		l.admit(it, name.Str, p)
	}
}
