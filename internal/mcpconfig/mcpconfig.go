// Package mcpconfig reads the MCP settings that people paste from other clients. It starts nothing and
// connects to nothing.
package mcpconfig

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/spec"
)

// An Entry is one pasted server.
type Entry struct {
	// Name is as it was pasted.
	Name string
	// Written has its variables still in it, and a name that Bridle accepts.
	Written spec.Server
	// Ignored lists its settings that have no effect in Bridle.
	Ignored []string
	// Rejected says why it cannot be imported, if so.
	Rejected string
}

// Settings is what a text holds.
type Settings struct {
	// Text is what was pasted, in UTF-8.
	Text    string
	Entries []Entry
	// Prompts describes variables, by name, where the text does.
	Prompts map[string]Prompt
}

// A Prompt says how to ask for a variable.
type Prompt struct {
	Text     string
	Password bool
}

// Parse reads the text. Its error is an *Error.
func Parse(data []byte) (Settings, error) {
	text, err := decode(data)
	if err != nil {
		return Settings{}, err
	}
	root, err := read(text)
	if err != nil {
		return Settings{}, err
	}
	if isServer(root) {
		return Settings{}, &Error{`this server has no name; write "name": before its opening brace`, 1}
	}
	settings := Settings{Text: text, Prompts: map[string]Prompt{}}
	for _, input := range append(root.Get("inputs").Array(), root.Get("mcp.inputs").Array()...) {
		settings.Prompts["input:"+input.Get("id").Str] = Prompt{input.Get("description").Str, input.Get("password").Bool()}
	}
	places := map[string]int{}
	taken := map[string]int{}
	for _, m := range candidates(root) {
		if i, twice := places[m.name]; twice {
			settings.Entries[i].Rejected = "two entries have this name"
			continue
		}
		entry := Entry{Name: m.name}
		if err := entry.read(m.value); err != nil {
			entry.Rejected = err.Error()
		}
		entry.Written.Name = validName(m.name, taken)
		places[m.name], settings.Entries = len(settings.Entries), append(settings.Entries, entry)
	}
	return settings, nil
}

type member struct {
	name  string
	value gjson.Result
}

func members(object gjson.Result) (all []member) {
	if object.IsObject() {
		for name, v := range object.ForEach {
			all = append(all, member{name.Str, v})
		}
	}
	return all
}

var urlKeys = []string{"url", "serverUrl", "baseUrl"}

func isServer(object gjson.Result) bool {
	return slices.ContainsFunc(members(object), func(m member) bool {
		return m.value.Type == gjson.String && (m.name == "command" || slices.Contains(urlKeys, m.name))
	}) && !slices.ContainsFunc(members(object), holdsServers)
}

// holdsServers is false for a server that happens to be called "servers".
func holdsServers(m member) bool {
	if m.name == "mcp" {
		return slices.ContainsFunc(members(m.value), holdsServers)
	}
	return slices.Contains([]string{"mcpServers", "servers", "mcp.servers"}, m.name) && m.value.IsObject() && !isServer(m.value)
}

// candidates returns the members that stand where servers do.
func candidates(root gjson.Result) (found []member) {
	all := members(root)
	if !slices.ContainsFunc(all, holdsServers) {
		return slices.DeleteFunc(all, func(m member) bool { return !m.value.IsObject() })
	}
	for _, m := range all {
		if holdsServers(m) && m.name == "mcp" {
			found = append(found, candidates(m.value)...)
		} else if holdsServers(m) {
			found = append(found, members(m.value)...)
		}
	}
	return found
}

var (
	separators = regexp.MustCompile(`[^\pL\pN]+`)
	notInName  = regexp.MustCompile(`[^A-Za-z0-9_.:-]+`)
)

func validName(pasted string, taken map[string]int) string {
	name := strings.TrimLeft(notInName.ReplaceAllString(strings.TrimSpace(pasted), "_"), "_.:-")
	stem := fmt.Sprintf("%.56s", cmp.Or(name, "server"))
	for name = stem; taken[name] > 0; name = fmt.Sprint(stem, "_", taken[stem]) {
		taken[stem]++
	}
	taken[name]++
	return name
}

func (e *Entry) read(object gjson.Result) (err error) {
	if !object.IsObject() {
		return errors.New("it is not an object with a command or a URL")
	}
	if err := unique(object); err != nil {
		return err
	}
	s := &e.Written
	kind := object.Get("type")
	if s.Transport, err = transport(kind); err != nil {
		return err
	}
	read := []string{"type", "disabled"}
	s.Disabled, s.Command = object.Get("disabled").Bool(), object.Get("command").Str
	for _, key := range urlKeys {
		s.URL = cmp.Or(s.URL, object.Get(key).Str)
	}
	switch {
	case s.Command != "":
		s.Transport, s.URL, read = spec.Stdio, "", append(read, "command", "args", "env")
		if s.Args, err = texts(object.Get("args")); err == nil {
			s.Env, err = pairs("env", object.Get("env"))
		}
	case s.URL == "":
		return errors.New("it has neither a command nor a URL")
	case s.Transport == spec.Stdio:
		return errors.New("its type is stdio, and it has no command")
	default:
		read = slices.Concat(read, urlKeys, []string{"headers"})
		s.Headers, err = pairs("headers", object.Get("headers"))
	}
	for _, m := range members(object) {
		if !slices.Contains(read, m.name) {
			e.Ignored = append(e.Ignored, m.name)
		}
	}
	return err
}

func transport(kind gjson.Result) (spec.Transport, error) {
	switch strings.ToLower(separators.ReplaceAllString(kind.String(), "")) {
	case "http", "streamablehttp":
		return spec.HTTP, nil
	case "sse":
		return spec.SSE, nil
	case "stdio":
		return spec.Stdio, nil
	}
	if kind.String() == "" {
		return spec.Auto, nil
	}
	return "", fmt.Errorf("its type %.40q is none of stdio, http and sse", kind.String())
}

func unique(object gjson.Result) error {
	seen := map[string]bool{}
	for _, m := range members(object) {
		if seen[m.name] {
			return fmt.Errorf("it gives %.40q twice", m.name)
		}
		seen[m.name] = true
	}
	return nil
}

// text keeps a number's digits as they were written.
func text(v gjson.Result) (content string, ok bool) {
	if v.Type == gjson.String {
		return v.Str, true
	}
	return v.Raw, v.Type != gjson.JSON && v.Type != gjson.Null
}

func texts(list gjson.Result) (all []string, err error) {
	for _, element := range list.Array() {
		content, ok := text(element)
		if !ok || !list.IsArray() {
			return nil, errors.New("its args are not a list of texts")
		}
		all = append(all, content)
	}
	return all, nil
}

func pairs(key string, object gjson.Result) (map[string]spec.Secret, error) {
	if !object.IsObject() && object.Type != gjson.Null {
		return nil, fmt.Errorf("its %s is not an object of names and texts", key)
	}
	all := map[string]spec.Secret{}
	for _, m := range members(object) {
		if content, ok := text(m.value); ok {
			all[m.name] = spec.Secret(content)
		} else if m.value.Type != gjson.Null { // null is how VS Code leaves a variable unset
			return nil, fmt.Errorf("%.40q in its %s is not a text", m.name, key)
		}
	}
	return all, unique(object)
}
