package openapi

import (
	"bufio"
	"bytes"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"

	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

var seeds = []string{
	`{"openapi":"3.1.0","servers":[{"url":"/{v}","variables":{"v":{"default":1}}}],"paths":{"/a/{b}":{"parameters":[{"$ref":"#/c"},{"name":"q","in":"query","style":"form","schema":{}}],` +
		`"post":{"tags":["t"],"requestBody":{"content":{"multipart/form-data":{"schema":{"$ref":"#/components/schemas/S"},"encoding":{"f":{"style":"deepObject","headers":{"h":{}}}}}}}}}},` +
		`"c":{"name":"b","in":"path","content":{"text/plain":{}}},` +
		`"components":{"securitySchemes":{"o":{"flows":{"authorizationCode":{"tokenUrl":"t"}}}},"schemas":{"S":{"oneOf":[{"required":["f"],"properties":{"f":{"format":"binary"}}}]}}}}`,
	`swagger: '2.0'
consumes: [text/plain]
x: &x {in: formData, type: array, required: true, items: {type: file, items: {}, allOf: [{}], properties: {p: {}}, additionalProperties: {$ref: '#/x'}}}
paths:
  /a:
    put:
      parameters:
      - {<<: [*x], name: n}
      - {<<: *x, in: header, name: h, enum: [~, 1e3]}
    post: {parameters: [{in: body, name: b, schema: {$ref: '#/x'}}]}`,
}

// Any text is refused or listed, and no tool's request leaves its server's address.
func FuzzDocument(f *testing.F) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(checkDocument)
}

// A fuzzer that changes bytes seldom puts a value of another type in a member's place.
func TestAnyMemberOfADocumentCanBeOfAnyType(t *testing.T) {
	for _, seed := range seeds {
		root, err := parse([]byte(seed))
		if err != nil {
			t.Fatal(err)
		}
		var visit func(v value.Value, set func(value.Value))
		visit = func(v value.Value, set func(value.Value)) {
			for _, other := range []value.Value{nil, true, 1, "", "x", value.Array{}, value.Array{nil}, value.Object{}, value.Object{"$ref": "#"}} {
				set(other)
				checkDocument(t, string(value.Encode(root)))
			}
			set(v)
			for key, member := range value.ObjectOf(v) {
				visit(member, func(other value.Value) { value.ObjectOf(v)[key] = other })
			}
			for i, element := range value.ArrayOf(v) {
				visit(element, func(other value.Value) { value.ArrayOf(v)[i] = other })
			}
		}
		visit(root, func(value.Value) {})
	}
}

func checkDocument(t *testing.T, text string) {
	settings := spec.Server{Name: "s", URL: "http://api.example/v1"}
	_, listing, _ := listText([]byte(text), &url.URL{}, settings)
	for _, raw := range listing.Tools {
		listed := &tool.Tool{Source: tool.ReadDefinition(raw)}
		if listed.Source.Name == "" || listed.Source.Operation.Problem == "" && !listed.Source.InputSchema.IsValid() {
			t.Fatalf("%s is no definition", raw)
		} else if listed.Compile(); listed.Source.Operation.Problem != "" || !listed.Usable() {
			continue
		}
		request, err := requestFor(t.Context(), settings, &tool.Request{Tool: listed, Arguments: []byte(listed.Example())})
		if err == nil && (request.Host != "api.example" || !strings.HasPrefix(path.Clean(request.URL.Path)+"/", "/v1/")) {
			t.Fatalf("%s goes to %s", raw, request.URL)
		}
	}
}

// Whatever a value is, and in whichever style, it is refused or stays in its place, as a server reads the request.
func FuzzRequest(f *testing.F) {
	for i, seed := range []string{`"../a?b#c"`, `{"own":"1","k":["&"]}`, `["a,b",".."]`, `"x\r\nHost: y"`, `{"a":{"b":[{"c":1}]}}`, `"plain"`} {
		f.Add(seed, uint8(i*11))
	}
	f.Fuzz(func(t *testing.T, given string, choice uint8) {
		v, err := value.Parse([]byte(given))
		if err != nil {
			v = value.Valid(given)
		}
		in := []string{inPath, inQuery, inHeader, inForm}[choice%4]
		e := encoding{Style: styles[in][int(choice>>2)%len(styles[in])], Explode: choice&16 != 0, Separator: []string{"", "|"}[choice>>5&1]}
		r := route{Method: http.MethodPost, Path: "/a/{p}/z", Parameters: []parameter{{Argument: "own", Name: "own", In: inQuery}}}
		args := value.Object{"own": "bound", "p": v}
		if in != inPath {
			r.Path = "/a/p/z"
		}
		if in == inForm {
			r.Body, args[tool.BodyArgument] = &body{MediaType: []string{formType, multipartType}[choice>>6&1], Fields: map[string]encoding{"p": e}}, value.Object{"p": v}
		} else {
			r.Parameters = append(r.Parameters, parameter{Argument: "p", Name: "p", In: in, Required: true, encoding: e})
		}
		request, err := r.request(t.Context(), spec.Server{URL: "http://api.example/v1"}, args, true)
		if err != nil {
			return
		}
		var wire bytes.Buffer
		if err := request.Write(&wire); err != nil {
			t.Fatal(err)
		}
		got, err := http.ReadRequest(bufio.NewReader(&wire))
		if err != nil {
			t.Fatal(err)
		}
		_ = got.ParseMultipartForm(1 << 20) // it reads the other kind of form too
		if placed, _ := path.Match("/v1/a/*/z", path.Clean(got.URL.Path)); !placed || got.Host != "api.example" || len(got.Header) > 4 ||
			!slices.Equal(got.Form["own"], []string{"bound"}) || got.Form.Has("_method") || in != inQuery && got.URL.RawQuery != "own=bound" {
			t.Fatalf("%s in %s as %v became %s %v %v", given, in, e, got.URL, got.Header, got.Form)
		}
	})
}
