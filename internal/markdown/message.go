package markdown

import (
	"bytes"
	"io"
	"net/url"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A Message is a text on its way out of Bridle, in which no link can pass for another.
type Message struct {
	Root   ast.Node
	Source []byte
}

// Parse reads a text for mail or chat. Each of its links becomes its words and then its address, and only the address can be clicked.
func Parse(source string) Message {
	m := Message{Source: []byte(source)}
	m.Root = dialect.Parser().Parse(text.NewReader(m.Source))
	for _, node := range Within[ast.Node](m.Root) {
		if node.Kind() == ast.KindLink || node.Kind() == ast.KindAutoLink {
			m.spellOut(node)
		}
	}
	return m
}

func (m Message) spellOut(node ast.Node) {
	parent := node.Parent()
	put := func(part ast.Node) { parent.InsertBefore(parent, node, part) }
	switch link := node.(type) {
	case *ast.AutoLink:
		put(address(link.Label(m.Source)))
	case *ast.Link:
		if label, ok := link.FirstChild().(*ast.Text); !link.HasChildren() || ok && link.ChildCount() == 1 && bytes.Equal(label.Value(m.Source), link.Destination) {
			put(address(link.Destination))
			break
		}
		for link.HasChildren() {
			put(link.FirstChild())
		}
		put(literal([]byte(" (")))
		put(address(link.Destination))
		put(literal([]byte(")")))
	}
	parent.RemoveChild(parent, node)
}

// address links only to the web, and not where a user's name could pass for the host.
func address(written []byte) ast.Node {
	written = util.URLEscape(written, true)
	if to, err := url.Parse(string(written)); err != nil || to.Scheme != "https" && to.Scheme != "http" || to.Host == "" || to.User != nil {
		return literal(written)
	}
	link := ast.NewLink()
	link.Destination = bytes.ReplaceAll(written, []byte(";"), []byte("%3B")) // or what looks like an entity would be resolved twice
	link.AppendChild(link, literal(link.Destination))
	return link
}

func literal(words []byte) ast.Node {
	node := ast.NewString(words)
	node.SetRaw(true)
	return node
}

// Words returns what a text node says, with its escapes and entities resolved.
func (m Message) Words(node *ast.Text) string {
	words := node.Value(m.Source)
	if !node.IsRaw() {
		words = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(words)))
	}
	return string(words)
}

// WriteHTML writes the message as HTML.
func (m Message) WriteHTML(w io.Writer) error { return dialect.Renderer().Render(w, m.Source, m.Root) }
