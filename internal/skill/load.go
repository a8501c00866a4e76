package skill

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxInstructions = 1 << 20
	maxDepth        = 24
)

// clutter is what tools leave in a folder.
var clutter = []string{".git", "node_modules", ".venv", "__pycache__", "__MACOSX", ".DS_Store"}

type loader struct {
	source fs.FS
	// name stands for the source's own folder.
	name     string
	items    []*Item
	problems []Problem
	folders  int
	// listed holds the plugins that marketplaces name, by their folders.
	listed map[string]*plugin
}

// Load finds every skill and subagent in a source, whose own folder has the given name. What is
// broken is reported, and the rest load.
func Load(source fs.FS, name string) ([]*Item, []Problem) {
	l := &loader{source: source, name: name, listed: map[string]*plugin{}}
	l.search(".", nil)
	shortenKeys(l.items)
	return l.items, l.problems
}

func (l *loader) fail(file string, err error) {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	l.problems = append(l.problems, Problem{file, err.Error()})
}

// list returns the paths in a folder. It follows links as far as the source does.
func (l *loader) list(folder string) (files, folders []string) {
	if l.folders++; l.folders == maxFiles || strings.Count(folder, "/") > maxDepth {
		l.fail(folder, errors.New("there are too many folders to search, or links that go round in a circle"))
		return nil, nil
	} else if l.folders > maxFiles {
		return nil, nil
	}
	entries, err := fs.ReadDir(l.source, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.fail(folder, err)
	}
	for _, entry := range entries {
		if slices.Contains(clutter, entry.Name()) {
			continue
		}
		name := path.Join(folder, entry.Name())
		switch info, err := fs.Stat(l.source, name); {
		case err != nil:
			l.fail(name, err)
		case info.IsDir():
			folders = append(folders, name)
		case info.Mode().IsRegular():
			files = append(files, name)
		}
	}
	return files, folders
}

func skillFile(files []string) string {
	if i := slices.IndexFunc(files, func(file string) bool { return strings.EqualFold(path.Base(file), "SKILL.md") }); i >= 0 {
		return files[i]
	}
	return ""
}

// search looks no further inside a skill, whose examples may hold anything.
func (l *loader) search(folder string, in *plugin) {
	if in == nil && l.searchClaude(folder) {
		return
	}
	files, folders := l.list(folder)
	if file := skillFile(files); file != "" {
		l.add(&Item{Kind: Skill, Path: file, Root: folder}, in)
		return
	}
	for _, below := range folders {
		l.search(below, in)
	}
}

func (l *loader) folderName(folder string) string {
	if folder == "." {
		return l.name
	}
	return path.Base(folder)
}

func (l *loader) add(it *Item, in *plugin) {
	text, err := l.text(it.Path)
	if err == nil {
		it.front, it.Body, err = split(text)
	}
	if err != nil {
		l.fail(it.Path, err)
	} else if it.Command {
		l.admit(it, strings.TrimSuffix(path.Base(it.Path), ".md"), in)
	} else {
		l.admit(it, l.folderName(path.Dir(it.Path)), in)
	}
}

// admit takes an item whose file has been read. place is the name that it has from where it lies.
func (l *loader) admit(it *Item, place string, in *plugin) {
	it.Source, it.Body = l.source, strings.TrimSpace(it.Body)
	it.Name, it.Description, it.Tools = it.front.text("name"), it.front.text("description"), it.front.list("allowed-tools")
	if it.Kind == Subagent && it.Name == "" { // it is documentation
		return
	}
	it.Name, it.Key = cmp.Or(it.Name, place), cmp.Or(slug(place), slug(it.Name))
	if it.Root == "." { // an archive's own name means little
		it.Key = cmp.Or(slug(it.Name), it.Key)
	}
	if err := it.readClaude(in); err != nil {
		l.fail(it.Path, err)
		return
	}
	it.Description = cmp.Or(it.Description, firstParagraph(it.Body))
	switch twin := slices.IndexFunc(l.items, func(other *Item) bool { return other.Key == it.Key }); {
	case it.Description == "":
		l.fail(it.Path, errors.New("it has neither a description nor instructions"))
	case it.Key == "" || strings.HasSuffix(it.Key, ":"):
		l.fail(it.Path, errors.New("its name or its folder's needs a letter from a to z, or a digit"))
	case twin < 0:
		l.items = append(l.items, it)
	case l.items[twin].Body != it.Body: // else it is the same one, reached through a link
		l.fail(it.Path, fmt.Errorf("%s already has the name %s", l.items[twin].Path, it.Key))
	}
}

func (l *loader) text(file string) (string, error) {
	if info, err := fs.Stat(l.source, file); err == nil && info.Size() > maxInstructions {
		return "", errors.New("the file is larger than 1 MiB")
	}
	data, err := fs.ReadFile(l.source, file)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err == nil && (!utf8.Valid(data) || slices.Contains(data, 0)) {
		err = errors.New("the file is not UTF-8 text: save it as UTF-8")
	}
	return string(data), err
}
