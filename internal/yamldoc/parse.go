package yamldoc

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"bridle/internal/value"
)

// The library takes some 500 bytes for a token, stores each value's whole path, and is quadratic in the
// keys of a mapping. Unbounded, a megabyte of text would use up a machine's memory.
const (
	maxDepth     = 100
	maxMarks     = 400_000
	maxKeys      = 5_000
	maxPathBytes = 64 << 20
)

// ErrTooComplex is YAML that is past a limit, and may well be valid.
var ErrTooComplex = errors.New("the YAML is too complex")

// Parse returns a text's syntax tree. Its error is Problems, or ErrTooComplex with the cause.
func Parse(text string) (*ast.File, error) {
	text = value.Newlines(text)
	marks := 0
	for _, mark := range ",[]{}:-?&*!|>'\"#%\n" { // each token begins or ends at one
		marks += strings.Count(text, string(mark))
	}
	if marks > maxMarks {
		return nil, fmt.Errorf("%w: it has more than 400,000 line ends and marks of punctuation", ErrTooComplex)
	}
	tokens := lexer.Tokenize(text)
	if err := checkShape(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, Problems{syntaxProblem(text, syntax)}
	} else if err != nil {
		return nil, Problems{{Message: err.Error()}}
	}
	return file, nil
}

// strayMarks are what copying from a web page or a chat leaves, and cannot be seen or told from the parser's words.
var strayMarks = map[*regexp.Regexp]string{
	regexp.MustCompile(`^[ -]*(?:[\w-]+:)?\x{a0}`): "a no-break space stands where YAML needs a plain one",
	regexp.MustCompile(`^ *\t`):                    "indent with spaces, not tabs",
	regexp.MustCompile("^```"):                     "this is a Markdown fence; keep only the YAML inside it",
}

func syntaxProblem(text string, syntax yaml.Error) Problem {
	at, lines := syntax.GetToken().Position.Line, strings.Split(text, "\n")
	for n := max(1, at-1); n <= min(at+1, len(lines)); n++ {
		for mark, message := range strayMarks {
			if mark.MatchString(lines[n-1]) {
				return Problem{Line: n, Message: message}
			}
		}
	}
	return Problem{Line: at, Message: syntax.GetMessage()}
}

// A level is an open key, dash or bracket.
type level struct {
	// column is 0 for a bracket, which only its partner closes.
	column    int
	pathBytes int
	// siblings counts the keys that came before a key in its mapping.
	siblings int
}

func checkShape(tokens token.Tokens) error {
	open, total := []level{{}}, 0
	closeFrom := func(column int) (last level) {
		for ; open[len(open)-1].column >= column; open = open[:len(open)-1] {
			last = open[len(open)-1]
		}
		return last
	}
	push := func(l level) {
		l.pathBytes += open[len(open)-1].pathBytes + len("[0]")
		open = append(open, l)
	}
	for _, t := range tokens {
		column := max(1, t.Position.Column) * 2 // a dash may stand in its key's column, and is still below it
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			push(level{})
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			closeFrom(1)
			open = open[:max(1, len(open)-1)]
		case t.Type == token.CollectEntryType:
			closeFrom(1)
		case t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType:
			closeFrom(column + 1)
			push(level{column: column + 1})
		case t.NextType() == token.MappingValueType:
			push(level{column, len(t.Value), closeFrom(column).siblings + 1})
		}
		here := open[len(open)-1]
		switch total += here.pathBytes; {
		case len(open) > maxDepth+1:
			return fmt.Errorf("%w: at line %d it is nested more than %d levels deep", ErrTooComplex, t.Position.Line, maxDepth)
		case here.siblings > maxKeys:
			return fmt.Errorf("%w: at line %d a mapping has more than 5,000 keys", ErrTooComplex, t.Position.Line)
		case total > maxPathBytes:
			return fmt.Errorf("%w: at line %d too many values lie below long keys", ErrTooComplex, t.Position.Line)
		}
	}
	return nil
}
