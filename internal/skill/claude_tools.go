package skill

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// ourTools gives, for each of Claude Code's tools, the one that does its work here.
var ourTools = map[string]string{
	"Read": "read_file", "Write": "write_file", "Edit": "edit_file", "MultiEdit": "edit_file",
	"Glob": "list_files", "LS": "list_files", "Grep": "search_files", "Bash": "shell", "WebFetch": "web_fetch",
	"BashOutput": "shell_poll", "KillShell": "shell_stop",
	"Task": "dispatch", "Agent": "dispatch", "Skill": "load_skill", "AskUserQuestion": "ask_requester",
}

// A Tool is an entry of a tool list, such as Bash(git log:*), in Bridle's terms.
type Tool struct {
	// Pattern matches Bridle's tools. It is empty when Bridle has no such tool.
	Pattern string
	// Inside is what stood in the brackets.
	Inside string
}

// MapTool translates one entry.
func MapTool(entry string) Tool {
	name, inside, _ := strings.Cut(entry, "(")
	t := Tool{Pattern: ourTools[name], Inside: strings.TrimSuffix(inside, ")")}
	if rest, ok := strings.CutPrefix(name, "mcp__"); ok {
		server, tool, _ := strings.Cut(rest, "__")
		if t.Pattern = server + "_" + tool; tool == "" {
			t.Pattern += "*"
		}
	} else if name == "*" || slices.Contains(slices.Collect(maps.Values(ourTools)), name) {
		t.Pattern = name
	}
	return t
}

var capitalised = regexp.MustCompile(`\b[A-Z][A-Za-z]+\b`)

// legend tells a model what the tools that an item names are called here.
func (it *Item) legend() string {
	var pairs []string
	for _, word := range capitalised.FindAllString(it.Body+" "+strings.Join(it.Tools, " "), -1) {
		if pair := word + " is " + ourTools[word]; ourTools[word] != "" && !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	if pairs == nil {
		return ""
	}
	return "Where it names a tool: " + strings.Join(pairs, ", ") + "."
}
