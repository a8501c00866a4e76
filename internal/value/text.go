package value

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Bytes is outside content that must survive exactly. In JSON it is a string or, when it is not
// valid UTF-8, {"base64": …}.
type Bytes string

type encodedBytes struct {
	Base64 []byte `json:"base64"`
}

// MarshalJSONTo implements json.MarshalerTo.
func (b Bytes) MarshalJSONTo(e *jsontext.Encoder) error {
	if utf8.ValidString(string(b)) {
		return e.WriteToken(jsontext.String(string(b)))
	}
	return json.MarshalEncode(e, encodedBytes{[]byte(b)})
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (b *Bytes) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '"' {
		token, err := d.ReadToken()
		*b = Bytes(Shared(token.String()))
		return err
	}
	var encoded encodedBytes
	err := json.UnmarshalDecode(d, &encoded)
	*b = Bytes(encoded.Base64)
	return err
}

// Valid replaces what is not UTF-8, so that text reads the same before and after it is stored.
func Valid(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// Cut shortens text to at most limit bytes and an ellipsis, between characters.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for limit > 0 && !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit] + "…"
}

// Clean makes a capped copy that PostgreSQL's text type accepts.
func Clean(text string, limit int) string {
	return strings.ReplaceAll(Valid(Cut(text, limit)), "\x00", "\uFFFD")
}

// HoldsJSON reports whether a text is, as a whole, a JSON object or array.
func HoldsJSON(text string) bool {
	text = strings.TrimSpace(text)
	return text != "" && (text[0] == '{' || text[0] == '[') && IsJSON(text)
}

// IsJSON checks only syntax, to 10,000 levels. gjson.Valid has no bound, and overflows the stack on deep input.
func IsJSON(text string) bool {
	buffer := BorrowBuffer()
	defer buffer.Return()
	return jsontext.Value(append(buffer[:0], text...)).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Newlines ends every line with \n, whichever system wrote it.
func Newlines(text string) string { return lineEnds.Replace(text) }

// Capital starts text with a capital letter.
func Capital(text string) string {
	if text == "" {
		return ""
	}
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// Invisible reports whether a reader would miss a character, or be misled by it about the order of others.
func Invisible(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Co, unicode.Other_Default_Ignorable_Code_Point) ||
		unicode.Is(unicode.Variation_Selector, r) && r != 0xfe0f // that one only picks an emoji's form
}

// Without returns the names that are not among the others.
func Without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// FirstFew joins the first few names, and counts the rest.
func FirstFew(names []string, most int) string {
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
