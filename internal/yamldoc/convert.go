package yamldoc

import (
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/goccy/go-yaml/ast"

	"bridle/internal/value"
)

// A converter turns YAML's tree into JSON. The library's own would turn 1.10 into 1.1 and 0123 into
// 83, and forget the lines.
type converter struct {
	lines    Lines
	anchors  map[string]ast.Node
	size     int
	problems Problems
}

func convert(file *ast.File) (jsontext.Value, Lines, error) {
	c := &converter{lines: Lines{}, anchors: map[string]ast.Node{}}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool {
		return d.Body == nil || d.Body.Type() == ast.CommentType || d.Body.Type() == ast.DirectiveType
	})
	if len(documents) == 0 {
		return nil, nil, Problems{{Message: "the file is empty"}}
	}
	if len(documents) > 1 {
		c.fail(documents[1].Body, "a second document starts here; keep one in each file")
	}
	v := c.value(documents[0].Body, "", 0)
	if c.problems != nil {
		return nil, nil, c.problems
	}
	return value.Encode(v), c.lines, nil
}

func (c *converter) fail(node ast.Node, message string) {
	if c.problems == nil {
		c.problems = Problems{{Line: node.GetToken().Position.Line, Message: message}}
	}
}

func (c *converter) value(node ast.Node, at jsontext.Pointer, depth int) value.Value {
	if c.size += len(node.GetToken().Value) + len(at); c.size > 4*MaxBytes || depth > maxDepth {
		c.fail(node, "the file is nested too deeply, or its aliases expand too far")
	}
	if c.problems != nil {
		return nil
	}
	switch node := node.(type) {
	case *ast.AnchorNode:
		c.anchors[node.Name.GetToken().Value] = node.Value
		return c.value(node.Value, at, depth+1)
	case *ast.AliasNode:
		if target, ok := c.anchors[node.Value.GetToken().Value]; ok {
			return c.value(target, at, depth+1)
		}
		c.fail(node, "this alias has no anchor; put quotes around text that starts with *")
	case *ast.TagNode:
		if literal, ok := node.Value.(*ast.LiteralNode); ok && node.Start.Value == "!!str" {
			return c.scalar(literal)
		} else if _, ok := node.Value.(ast.ScalarNode); ok && node.Start.Value == "!!str" {
			return node.Value.GetToken().Value
		}
		c.fail(node, "tags are not supported; put quotes around text that starts with !")
	case *ast.MappingNode:
		return c.object(node.Values, at, depth)
	case *ast.MappingValueNode:
		return c.object([]*ast.MappingValueNode{node}, at, depth)
	case *ast.SequenceNode:
		array := make(value.Array, len(node.Values))
		for i, element := range node.Values {
			inner := at.AppendToken(strconv.Itoa(i))
			c.lines[inner] = element.GetToken().Position.Line
			array[i] = c.value(element, inner, depth+1)
		}
		return array
	default:
		return c.scalar(node)
	}
	return nil
}

func (c *converter) scalar(node ast.Node) value.Value {
	text := node.GetToken().Value
	switch node := node.(type) {
	case *ast.NullNode:
		return nil
	case *ast.BoolNode:
		return node.Value
	case *ast.IntegerNode, *ast.FloatNode:
		if jsontext.Value(text).IsValid() {
			return value.Number(text)
		}
	case *ast.LiteralNode:
		text = node.Value.Value
	}
	if slices.Contains([]rune(text), utf8.RuneError) {
		c.fail(node, "this text is not UTF-8; save the file with that encoding")
	}
	return text
}

func (c *converter) object(pairs []*ast.MappingValueNode, at jsontext.Pointer, depth int) value.Object {
	object := value.Object{}
	for _, pair := range pairs {
		if !pair.Key.IsMergeKey() {
			key := pair.Key.GetToken().Value
			if slices.Contains([]ast.NodeType{ast.MappingKeyType, ast.AnchorType, ast.AliasType, ast.TagType}, pair.Key.Type()) {
				c.fail(pair.Key, "write this key as plain or quoted text")
			}
			c.lines[at.AppendToken(key)] = pair.Key.GetToken().Position.Line
			object[key] = c.value(pair.Value, at.AppendToken(key), depth+1)
			continue
		}
		merged, ok := c.value(pair.Value, at, depth+1).(value.Object)
		if !ok {
			c.fail(pair.Key, "<< takes one alias of a mapping")
		}
		for key, member := range merged {
			if _, own := object[key]; !own {
				object[key] = member
			}
		}
	}
	return object
}
