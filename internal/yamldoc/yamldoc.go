// Package yamldoc reads a YAML or JSON file into typed values, strictly, and can say on which line
// any of its fields stands.
package yamldoc

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bridle/internal/fault"
)

// MaxBytes bounds a file, before and after its aliases are expanded.
const MaxBytes = 8 << 20

// A Problem is something wrong with one field.
type Problem struct {
	// Field is a JSON pointer, such as /agents/0/tools.
	Field   jsontext.Pointer
	Line    int
	Message string
}

func (p Problem) String() string {
	var place []string
	if p.Line > 0 {
		place = append(place, fmt.Sprint("line ", p.Line))
	}
	name := ""
	for token := range p.Field.Tokens() {
		if _, err := strconv.Atoi(token); err == nil {
			name += "[" + token + "]"
		} else {
			name += "." + token
		}
	}
	if name != "" {
		place = append(place, strings.TrimPrefix(name, "."))
	}
	return strings.TrimPrefix(strings.Join(place, ", ")+": "+p.Message, ": ")
}

// Problems is an error that lists all that is wrong with a file, a line each.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// Unwrap makes Problems a refusal of invalid input.
func (ps Problems) Unwrap() error { return &fault.Refusal{Kind: fault.ErrInvalid, Message: ps.Error()} }

// Lines maps a file's fields to their lines.
type Lines map[jsontext.Pointer]int

// Locate gives each Problem in err the line of its field, or of the nearest field around it.
func (l Lines) Locate(err error) error {
	problems, _ := errors.AsType[Problems](err)
	for i, p := range problems {
		for field := p.Field; field != "" && problems[i].Line == 0; field = field.Parent() {
			problems[i].Line = l[field]
		}
	}
	return err
}

// Decode reads data into target by its json tags. An unknown key is an error.
func Decode[T any](data []byte, target *T) (Lines, error) {
	if len(data) > MaxBytes {
		return nil, fault.Refuse(fault.ErrTooLarge, "The file is larger than %d MiB.", MaxBytes>>20)
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, Problems{{Message: err.Error()}}
	}
	file, err := Parse(string(data))
	if errors.Is(err, ErrTooComplex) {
		return nil, Problems{{Message: err.Error()}}
	} else if err != nil {
		return nil, err
	}
	document, lines, err := convert(file)
	if err != nil {
		return nil, err
	}
	return lines, lines.Locate(DecodeJSON(document, target))
}

// DecodeJSON is Decode for JSON that was made by a program, and so has no lines to name.
func DecodeJSON[T any](document []byte, target *T) error {
	return explain(json.Unmarshal(document, target, json.RejectUnknownMembers(true), json.WithUnmarshalers(scalarsAsText)))
}

// scalarsAsText lets `port: 8080` fill a text field, with the digits as they were typed.
var scalarsAsText = json.UnmarshalFromFunc(func(d *jsontext.Decoder, target any) error {
	field := reflect.ValueOf(target).Elem()
	if kind := d.PeekKind(); field.Kind() != reflect.String || kind != '0' && kind != 't' && kind != 'f' {
		return errors.ErrUnsupported
	}
	raw, err := d.ReadValue()
	field.SetString(string(raw))
	return err
})

func explain(err error) error {
	if err == nil {
		return nil
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Problems{{Message: err.Error()}}
	}
	problem := Problem{Field: semantic.JSONPointer, Message: "expected " + shape(semantic.GoType)}
	if errors.Is(err, json.ErrUnknownName) {
		problem.Message = "unknown key; the keys here are " + strings.Join(keys(semantic.GoType), ", ")
	} else if semantic.Err != nil && !errors.Is(err, strconv.ErrSyntax) {
		problem.Message = semantic.Err.Error()
	}
	return Problems{problem}
}

func shape(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "text"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "keys with values"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

func keys(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}
