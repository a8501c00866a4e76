// Package extract takes what was asked for out of a model's reply, whatever fences and chatter surround it.
package extract

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Why a reply holds no file.
var (
	ErrEmpty  = errors.New("the reply was empty")
	ErrCutOff = errors.New("the reply was cut off")
)

var (
	fenceLine = regexp.MustCompile("^( {0,3})(`{3,}|~{3,})[ \t]*([^`]*)$")
	greeting  = regexp.MustCompile(`(?i)^(sure|certainly|of course|okay|ok|absolutely|here(['’]s| is| are| you go)|below is|i(['’]ve| have|['’]ll| will)|the (corrected|fixed|updated|complete|following))\b[^=(){};]*[:.!]$`)
	farewell  = regexp.MustCompile(`(?i)^(let me know|i hope|hope (this|that)|feel free|would you like|is there anything)\b`)
	// code marks text before a fence as the start of the file itself, with the fence in one of its comments or strings.
	code = regexp.MustCompile(`(?m)^(#!|#include|//|/\*|<[!?a-z]|"""|'''|(import|package|def|class|func|const|let|var|use|fn) [\w."({*]|from [\w.]+ import |[\w.]+ :?= )|[;{]$`)

	languages = map[string]string{
		"python": "py", "python3": "py", "javascript": "js", "typescript": "ts", "bash": "sh", "shell": "sh", "yml": "yaml",
		"rust": "rs", "ruby": "rb", "golang": "go", "text": "txt", "plaintext": "txt", "markdown": "md", "mdx": "md",
	}
	mayBeEmpty = []string{"__init__.py", "py.typed", ".gitkeep"}
)

func language(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(languages[name], name)
}

// File returns the content of the file at a path from a reply that was asked for it.
func File(filePath, reply string) (content string, err error) {
	lines := trimBlank(strings.Split(strings.ReplaceAll(strings.TrimPrefix(reply, "\uFEFF"), "\r\n", "\n"), "\n"))
	if len(lines) == 0 {
		return "", ErrEmpty
	}
	if kind := language(strings.TrimPrefix(path.Ext(filePath), ".")); kind == "md" {
		lines, err = markdown(lines)
	} else {
		lines, err = source(lines, path.Base(filePath), kind)
	}
	if lines = trimBlank(lines); err == nil && len(lines) == 0 && !slices.Contains(mayBeEmpty, path.Base(filePath)) {
		err = ErrEmpty
	}
	if err != nil || len(lines) == 0 {
		return "", err
	}
	return strings.Join(lines, "\n") + "\n", nil
}

func trimBlank(lines []string) []string {
	for len(lines) > 0 && strings.TrimSpace(lines[0]) == "" {
		lines = lines[1:]
	}
	for len(lines) > 0 && strings.TrimSpace(lines[len(lines)-1]) == "" {
		lines = lines[:len(lines)-1]
	}
	return lines
}

type fence struct {
	indent      int
	marks, info string
}

func fenceOf(line string) (fence, bool) {
	match := fenceLine.FindStringSubmatch(strings.TrimRight(line, " \t"))
	if match == nil {
		return fence{}, false
	}
	return fence{len(match[1]), match[2], match[3]}, true
}

func isFence(line string) bool {
	_, ok := fenceOf(line)
	return ok
}

func (f fence) language() string {
	name, _, _ := strings.Cut(strings.NewReplacer(":", " ", ",", " ").Replace(f.info), " ")
	return language(name)
}

// rivals reports whether inner could be taken for the end of f.
func (f fence) rivals(inner fence) bool {
	return strings.HasPrefix(inner.marks, f.marks) && inner.indent <= f.indent
}

// source picks the fenced block that is the file: the one named so, else in its language, else the longest.
func source(lines []string, name, kind string) ([]string, error) {
	first := slices.IndexFunc(lines, isFence)
	if first < 0 || code.MatchString(strings.Join(lines[:first], "\n")) {
		return withoutChatter(lines), nil
	}
	var best []string
	bestRank, bit := []int{-1}, map[bool]int{true: 1}
	for i := first; i < len(lines); i++ {
		opening, ok := fenceOf(lines[i])
		if !ok {
			continue
		}
		length := blockLength(opening, lines[i+1:])
		if length < 0 {
			return nil, ErrCutOff
		}
		before := trimBlank(lines[:i])
		named := strings.Contains(opening.info, name) || len(before) > 0 && strings.Contains(before[len(before)-1], name)
		fits := opening.language() == kind || opening.info == ""
		block := lines[i+1 : i+1+length]
		if rank := []int{bit[opening.language() == kind], bit[fits], bit[named], len(strings.Join(block, ""))}; slices.Compare(rank, bestRank) > 0 {
			best, bestRank = unindent(block, opening.indent), rank
		}
		i += length + 1
	}
	return best, nil
}

// blockLength counts the lines before the block's own end, past any fences in its strings, or is -1 if it has none.
func blockLength(opening fence, lines []string) int {
	depth, quotes, fallback := 0, 0, -1
	for i, line := range lines {
		inner, ok := fenceOf(line)
		quotes += strings.Count(line, `"""`) + strings.Count(line, `'''`)
		switch {
		case !ok || !opening.rivals(inner):
		case quotes%2 == 1: // inside a docstring, or after one that the model never closed
			fallback = i
		case inner.info != "":
			depth++
		case depth == 0:
			return i
		default:
			depth--
		}
	}
	return fallback
}

func unindent(lines []string, indent int) []string {
	lines = slices.Clone(lines)
	for i := range lines {
		lines[i] = strings.TrimPrefix(lines[i], strings.Repeat(" ", indent))
	}
	return lines
}

// markdown takes off a fence only if it wraps the whole document, whose own fences stay.
func markdown(lines []string) ([]string, error) {
	first := slices.IndexFunc(lines, isFence)
	if first < 0 {
		return withoutChatter(lines), nil
	}
	opening, _ := fenceOf(lines[first])
	before := trimBlank(lines[:first])
	headed := slices.ContainsFunc(before, func(line string) bool { return strings.HasPrefix(line, "#") || line == "---" })
	introduced := len(before) == 0 || len(before) == 1 && greeting.MatchString(before[0])
	if headed || opening.language() != "md" && (opening.info != "" || !introduced) {
		return withoutChatter(lines), nil
	}
	last, rivals := -1, 0
	for i := first + 1; i < len(lines); i++ {
		if inner, ok := fenceOf(lines[i]); ok && opening.rivals(inner) {
			last, rivals = i, rivals+1
		}
	}
	if rivals%2 == 0 { // the document's own come in pairs
		return nil, ErrCutOff
	}
	if opening.info == "" && len(opening.marks) == 3 && len(withoutChatter(lines[last:])) > 3 {
		return lines, nil // a document that happens to start with a block of code
	}
	return lines[first+1 : last], nil
}

// withoutChatter drops an opening or closing remark that stands in a paragraph of its own.
func withoutChatter(lines []string) []string {
	if len(lines) > 1 && greeting.MatchString(lines[0]) && (strings.HasSuffix(lines[0], ":") || lines[1] == "" && strings.HasSuffix(lines[0], "!")) {
		lines = trimBlank(lines[1:])
	}
	if n := len(lines); n > 2 && lines[n-2] == "" && farewell.MatchString(lines[n-1]) {
		lines = trimBlank(lines[:n-1])
	}
	return lines
}
