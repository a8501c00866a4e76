// Command bridle-reference writes the configuration's reference and JSON Schema from its types and
// their comments. Run it from the top of the repository.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/spec"
	"bridle/internal/value"
)

func main() {
	if err := write(); err != nil {
		fmt.Fprintln(os.Stderr, "bridle-reference:", err)
		os.Exit(1)
	}
}

func write() error {
	c, err := readComments("internal/spec", "internal/tool")
	if err != nil {
		return err
	}
	root := reflect.TypeFor[spec.Document]()
	document := c.schema(root)
	document["$schema"], document["title"] = "https://json-schema.org/draft/2020-12/schema", "Bridle's configuration"
	schema := value.Encode(document)
	page := "# Reference\n\nEvery key of the [configuration](configuration.md). `make generate` writes this page from the code.\n"
	for _, section := range c.keys(root) {
		page += fmt.Sprintf("\n## %s\n\n%s\n\n| Key | Type | Notes |\n|---|---|---|\n%s", section.name, c.about[section.of.Elem().Name()], c.rows(section.of.Elem(), ""))
	}
	return errors.Join(schema.Indent(jsontext.WithIndent(" ")),
		os.WriteFile("docs/configuration.schema.json", append(schema, '\n'), 0o644), //nolint:gosec // a page of the manual
		os.WriteFile("docs/reference.md", []byte(page), 0o644))                      //nolint:gosec // as above
}

// comments is what the source code says that reflection cannot.
type comments struct {
	about     map[string]string   // the comment of each "Type" and "Type.Field"
	constants map[string]string   // the value of each constant, in Markdown
	choices   map[string][]string // the values of each type's constants
}

func readComments(folders ...string) (comments, error) {
	c := comments{map[string]string{}, map[string]string{}, map[string][]string{}}
	oneLine := func(group *ast.CommentGroup) string { return strings.Join(strings.Fields(group.Text()), " ") }
	for _, folder := range folders {
		paths, _ := filepath.Glob(folder + "/*.go") // the pattern is valid
		for _, path := range paths {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
			if err != nil {
				return c, err
			}
			var declaration *ast.GenDecl
			var owner string
			for node := range ast.Preorder(file) {
				switch node := node.(type) {
				case *ast.GenDecl:
					declaration = node
				case *ast.TypeSpec:
					owner = node.Name.Name
					c.about[owner] = cmp.Or(c.about[owner], oneLine(declaration.Doc))
				case *ast.ValueSpec:
					c.addConstant(node)
				case *ast.Field:
					if node.Tag != nil && len(node.Names) > 0 {
						key := owner + "." + node.Names[0].Name
						c.about[key] = cmp.Or(c.about[key], oneLine(node.Doc))
					}
				}
			}
		}
	}
	return c, nil
}

func (c comments) addConstant(constant *ast.ValueSpec) {
	if len(constant.Values) != 1 || !constant.Names[0].IsExported() {
		return
	}
	if literal, ok := constant.Values[0].(*ast.BasicLit); ok && literal.Kind == token.STRING {
		text := strings.ReplaceAll(literal.Value, `"`, "`")
		c.constants[constant.Names[0].Name] = text
		if of, ok := constant.Type.(*ast.Ident); ok {
			c.choices[of.Name] = append(c.choices[of.Name], text)
		}
	}
}

type key struct {
	name, about string
	of          reflect.Type
}

var word, compound = regexp.MustCompile(`\b[A-Z]\w*`), regexp.MustCompile(`[a-z][A-Z]`)

// keys lists a struct's keys, with the names of its fields in their comments turned into those keys, and
// the names of constants into their values.
func (c comments) keys(t reflect.Type) (keys []key) {
	names := map[string]string{}
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous && name == "" {
			keys = append(keys, c.keys(field.Type)...)
		} else if name != "" && name != "-" {
			names[field.Name] = "`" + name + "`"
			keys = append(keys, key{name, c.about[t.Name()+"."+field.Name], field.Type})
		}
	}
	for i, k := range keys {
		keys[i].about = word.ReplaceAllStringFunc(k.about, func(w string) string {
			if compound.MatchString(w) { // a word such as Slack is a constant's name too
				return cmp.Or(names[w], c.constants[w], w)
			}
			return cmp.Or(names[w], w)
		})
		if values := c.choices[k.of.Name()]; values != nil && k.of != reflect.TypeFor[spec.Secret]() && k.about == "" {
			keys[i].about = "One of " + strings.Join(values, ", ") + "."
		}
		if k.of.Kind() == reflect.Pointer {
			keys[i].of = k.of.Elem()
		}
	}
	return keys
}

func (c comments) schema(t reflect.Type) value.Object {
	switch {
	case t == reflect.TypeFor[jsontext.Value]() || t.Kind() == reflect.Interface:
		return value.Object{}
	case t == reflect.TypeFor[spec.Stage]():
		return value.Object{"type": value.Array{"string", "array"}, "items": value.Object{"type": "string"}}
	case t == reflect.TypeFor[spec.APIDocument]():
		return value.Object{"type": value.Array{"string", "object"}}
	case t == reflect.TypeFor[spec.Duration]():
		return value.Object{"type": "string"}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return c.schema(t.Elem())
	case reflect.Struct:
		properties := value.Object{}
		for _, k := range c.keys(t) {
			property := c.schema(k.of)
			if properties[k.name] = property; k.about != "" {
				property["description"] = k.about
			}
		}
		return value.Object{"type": "object", "properties": properties, "additionalProperties": false}
	case reflect.Map:
		return value.Object{"type": "object", "additionalProperties": c.schema(t.Elem())}
	case reflect.Slice:
		return value.Object{"type": "array", "items": c.schema(t.Elem())}
	case reflect.String: // a number or a truth value is taken as its text
		return value.Object{"type": value.Array{"string", "number", "boolean"}}
	case reflect.Bool:
		return value.Object{"type": "boolean"}
	case reflect.Float64:
		return value.Object{"type": "number"}
	default:
		return value.Object{"type": "integer"}
	}
}

func (c comments) rows(t reflect.Type, prefix string) (rows string) {
	for _, k := range c.keys(t) {
		rows += fmt.Sprintf("| `%s%s` | %s | %s |\n", prefix, k.name, typeWords(k.of), strings.ReplaceAll(k.about, "|", `\|`))
		if k.of.Kind() == reflect.Struct {
			rows += c.rows(k.of, prefix+k.name+".")
		} else if slices.Contains([]reflect.Kind{reflect.Slice, reflect.Map}, k.of.Kind()) && k.of.Elem().Kind() == reflect.Struct {
			rows += c.rows(k.of.Elem(), prefix+k.name+".*.")
		}
	}
	return rows
}

func typeWords(t reflect.Type) string {
	named := map[reflect.Type]string{
		reflect.TypeFor[jsontext.Value](): "any", reflect.TypeFor[spec.Duration](): "duration",
		reflect.TypeFor[spec.Secret](): "secret", reflect.TypeFor[spec.Stage](): "name or list of names",
	}
	switch kind := t.Kind(); {
	case named[t] != "":
		return named[t]
	case kind == reflect.Slice:
		return "list of " + typeWords(t.Elem())
	case kind == reflect.Map:
		return "map of " + typeWords(t.Elem())
	default:
		return cmp.Or(map[reflect.Kind]string{reflect.String: "text", reflect.Bool: "boolean", reflect.Struct: "keys"}[kind], "number")
	}
}
