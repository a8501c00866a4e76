package manualpage

import (
	"bytes"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"bridle/internal/markdown"
	"bridle/web/site"
	"bridle/web/ui"
)

// contentsFile has a second-level heading for each group of pages, over a list of links.
const contentsFile = "docs/README.md"

// A book is the whole manual, ready to show and to search.
type book struct {
	// pages and attachments go by address. An attachment is the name of an image or another file that is sent as it is.
	pages       map[string]*page
	attachments map[string]string
	contents    []ui.LinkGroup
	sections    []*section
}

type page struct {
	title, address, html string
	// headings links to the page's second-level headings.
	headings []ui.Link
}

// addressOf gives docs/tools.md the address /manual/tools, and CHANGELOG.md /manual/project/CHANGELOG.
func addressOf(file string) string {
	if file == contentsFile {
		return site.ManualPath
	}
	name, inDocs := strings.CutPrefix(strings.TrimSuffix(file, ".md"), "docs/")
	if !inDocs {
		name = "project/" + name
	}
	return site.ManualPath + "/" + name
}

func readBook(files fs.FS) (*book, error) {
	b := &book{pages: map[string]*page{}, attachments: map[string]string{}}
	dialect := goldmark.New(
		goldmark.WithExtensions(extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute))),
		goldmark.WithRendererOptions(html.WithUnsafe())) // the text is our own, and uses <kbd>
	// What may scroll sideways must take the keyboard's focus.
	focusable := strings.NewReplacer("<pre>", `<pre tabindex="0">`, "<table>", `<table tabindex="0">`)
	return b, fs.WalkDir(files, ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		} else if path.Ext(file) != ".md" {
			b.attachments[addressOf(file)] = file
			return nil
		}
		source, err := fs.ReadFile(files, file)
		if err != nil {
			return err
		}
		d := document{file, source, dialect.Parser().Parse(text.NewReader(source))}
		d.relink(files)
		p := &page{address: addressOf(file)}
		if sections := d.divide(p); file == contentsFile {
			b.contents = d.linksByHeading()
		} else {
			b.sections = append(b.sections, sections...)
		}
		var rendered bytes.Buffer
		err = dialect.Renderer().Render(&rendered, source, d.root)
		p.html, b.pages[p.address] = focusable.Replace(rendered.String()), p
		return err
	})
}

// A document is one parsed file.
type document struct {
	file   string
	source []byte
	root   ast.Node
}

// relink turns links between files into addresses. A link to a file that is not served becomes its words and its path.
func (d document) relink(files fs.FS) {
	for _, image := range markdown.Within[*ast.Image](d.root) {
		image.Destination = []byte(addressOf(path.Join(path.Dir(d.file), string(image.Destination))))
	}
	for _, link := range markdown.Within[*ast.Link](d.root) {
		to, err := url.Parse(string(link.Destination))
		if err != nil || to.IsAbs() || to.Path == "" {
			continue
		}
		file := path.Join(path.Dir(d.file), to.Path)
		if info, err := fs.Stat(files, file); err == nil && info.IsDir() {
			file += "/README.md"
		}
		if _, err := fs.Stat(files, file); err == nil {
			to.Path = addressOf(file)
			link.Destination = []byte(to.String())
			continue
		}
		parent := link.Parent()
		if !strings.Contains(d.words(link), file) {
			parent.InsertAfter(parent, link, ast.NewString([]byte(" ("+file+")")))
		}
		for link.HasChildren() {
			parent.InsertBefore(parent, link, link.FirstChild())
		}
		parent.RemoveChild(parent, link)
	}
}

// divide cuts the text into a section for each heading. It gives the headings their anchors, and p its title and headings.
func (d document) divide(p *page) (sections []*section) {
	taken := map[string]int{}
	for block := d.root.FirstChild(); block != nil; block = block.NextSibling() {
		heading, ok := block.(*ast.Heading)
		if !ok {
			if len(sections) > 0 {
				sections[len(sections)-1].text += d.words(block) + " "
			}
			continue
		}
		s := &section{page: p, heading: d.words(heading), address: p.address}
		id := anchor(s.heading)
		if taken[id]++; taken[id] > 1 {
			id += "-" + strconv.Itoa(taken[id]-1)
		}
		heading.SetAttributeString("id", id)
		if heading.Level == 1 {
			p.title = s.heading
		} else {
			s.address += "#" + id
		}
		if heading.Level == 2 {
			p.headings = append(p.headings, ui.Link{Label: s.heading, Href: "#" + id})
		}
		sections = append(sections, s)
	}
	for _, s := range sections {
		s.index()
	}
	return sections
}

// anchor names a heading as GitHub does, so that one link works there and here.
func anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || inWord(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// linksByHeading lists the first link of each list item, under the heading that it follows.
func (d document) linksByHeading() (groups []ui.LinkGroup) {
	for block := d.root.FirstChild(); block != nil; block = block.NextSibling() {
		if heading, ok := block.(*ast.Heading); ok {
			groups = append(groups, ui.LinkGroup{Label: d.words(heading)})
		}
		for _, item := range markdown.Within[*ast.ListItem](block) {
			if links := markdown.Within[*ast.Link](item); links != nil {
				group := &groups[len(groups)-1]
				group.Links = append(group.Links, ui.Link{Label: d.words(links[0]), Href: string(links[0].Destination)})
			}
		}
	}
	return slices.DeleteFunc(groups, func(group ui.LinkGroup) bool { return group.Links == nil })
}

// words returns what a node says, without markup and on one line.
func (d document) words(root ast.Node) string {
	var words []byte
	for _, node := range markdown.Within[ast.Node](root) {
		if node.Type() == ast.TypeBlock || node.Kind() == ast.KindRawHTML {
			words = append(words, ' ')
		}
		switch node := node.(type) {
		case *ast.Text:
			if node.IsRaw() {
				words = append(words, node.Value(d.source)...)
			} else {
				words = append(words, util.UnescapePunctuations(node.Value(d.source))...)
			}
			if node.SoftLineBreak() {
				words = append(words, ' ')
			}
		case *ast.AutoLink:
			words = append(words, node.Label(d.source)...)
		case *ast.FencedCodeBlock:
			words = append(words, node.Lines().Value(d.source)...)
		}
	}
	return strings.Join(strings.Fields(string(words)), " ")
}
