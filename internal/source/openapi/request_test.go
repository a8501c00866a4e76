package openapi_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"bridle/internal/spec"
	"bridle/internal/tool"
)

func TestEveryStyle(t *testing.T) {
	values := []string{`"tea"`, `["tea",5]`, `{"a":1,"b":"x y"}`}
	for declared, wanted := range map[string][3]string{
		"in: path":                                   {"tea", "tea,5", "a,1,b,x%20y"},
		"in: path, explode: true":                    {"tea", "tea,5", "a=1,b=x%20y"},
		"in: path, style: label":                     {".tea", ".tea,5", ".a,1,b,x%20y"},
		"in: path, style: label, explode: true":      {".tea", ".tea.5", ".a=1.b=x%20y"},
		"in: path, style: matrix":                    {";p=tea", ";p=tea,5", ";p=a,1,b,x%20y"},
		"in: path, style: matrix, explode: true":     {";p=tea", ";p=tea;p=5", ";a=1;b=x%20y"},
		"in: query":                                  {"?p=tea", "?p=tea&p=5", "?a=1&b=x%20y"},
		"in: query, explode: false":                  {"?p=tea", "?p=tea,5", "?p=a,1,b,x%20y"},
		"in: query, style: spaceDelimited":           {"?p=tea", "?p=tea%205", ""},
		"in: query, style: pipeDelimited":            {"?p=tea", "?p=tea%7C5", "?p=a%7C1%7Cb%7Cx%20y"},
		"in: query, style: deepObject":               {"?p=tea", "?p%5B%5D=tea&p%5B%5D=5", "?p%5Ba%5D=1&p%5Bb%5D=x%20y"},
		"in: query, content: {application/json: {}}": {"?p=%22tea%22", "?p=%5B%22tea%22%2C5%5D", "?p=%7B%22a%22%3A1%2C%22b%22%3A%22x%20y%22%7D"},
		"in: header":                                 {"tea", "tea,5", "a,1,b,x y"},
		"in: header, explode: true":                  {"tea", "tea,5", "a=1,b=x y"},
	} {
		t.Run(declared, func(t *testing.T) {
			path := map[bool]string{true: "/x/{p}", false: "/x/"}[strings.Contains(declared, "path")]
			a := serve(t, only("get", path, "parameters: [{name: p, "+declared+"}]"))
			for i, v := range values {
				if wanted[i] == "" {
					a.refuses(`{"p":`+v+`}`, "separates its parts")
					continue
				}
				r := a.sent(`{"p":` + v + `}`)
				equal(t, r.RequestURI+r.Header.Get("P"), "/v1/x/"+wanted[i])
			}
		})
	}
}

func TestTheListsOfVersion2(t *testing.T) {
	for format, wanted := range map[string]string{"": "p=a,b", "csv": "p=a,b", "ssv": "p=a%20b", "tsv": "p=a%09b", "pipes": "p=a%7Cb", "multi": "p=a&p=b"} {
		list := "name: p, type: array, items: {type: string}, collectionFormat: '" + format + "'"
		r := serve(t, onlyOld("post", "/x", "parameters: [{in: query, "+list+"}, {in: formData, "+list+"}]")).sent(`{"p":["a","b"],"body":{"p":["a","b"]}}`)
		equal(t, r.URL.RawQuery+" "+r.body+" "+r.Header.Get("Content-Type"), wanted+" "+wanted+" application/x-www-form-urlencoded")
	}
	a := serve(t, onlyOld("post", "/x", "parameters: [{in: formData, name: n, type: integer, required: true}]"))
	a.refuses(`{}`, "missing property 'body'")
	a.refuses(`{"body":{"n":"one"}}`, "want integer")
}

func TestAValueStaysInItsSegment(t *testing.T) {
	a := serve(t, only("get", "/users/{id}/café", "parameters: [{name: id, in: path}]"))
	for given, wanted := range map[string]string{
		`"a?b#c"`: "a%3Fb%23c", `"a;b=c&d:e@f"`: "a%3Bb%3Dc%26d%3Ae%40f", `"100%"`: "100%25", `"é +"`: "%C3%A9%20%2B", `"{id}"`: "%7Bid%7D", `"a..b"`: "a..b",
		`9007199254740993`: "9007199254740993",
	} {
		equal(t, a.sent(`{"id":`+given+`}`).RequestURI, "/v1/users/"+wanted+"/caf%C3%A9")
	}
	for given, why := range map[string]string{
		`"../admin"`: "slash", `"..%2Fadmin"`: "slash", `"..%5cadmin"`: "slash", `"7/keys"`: "slash", `"a\\b"`: "slash", `".."`: `".."`, `"."`: `".."`, `"..;x"`: `".."`, `"%2e%2E"`: `".."`,
		`""`: "empty", `" "`: "empty", `[]`: "empty", `null`: "empty", `"a\nb"`: "control", `["a,b"]`: "separates",
	} {
		a.refuses(`{"id":`+given+`}`, why)
	}
	a.settings.EscapedSlashes = true
	equal(t, a.sent(`{"id":"team/app"}`).RequestURI, "/v1/users/team%2Fapp/caf%C3%A9")
	a.refuses(`{"id":"a/../../admin"}`, `".."`)
	a.refuses(`{"id":"..%2fadmin"}`, `".."`)

	serve(t, only("get", "/f/{name}.{kind}", "")).refuses(`{"name":".","kind":";"}`, `".."`)
	marked := serve(t, only("get", "/f/{path}", "parameters: [{name: path, in: path, x-multi-segment: true}]"))
	equal(t, marked.sent(`{"path":"docs/a.md"}`).RequestURI, "/v1/f/docs%2Fa.md")
}

func TestAValueCannotBecomeAnotherParameter(t *testing.T) {
	a := serve(t, only("post", "/x", `parameters: [{name: account_id, in: query}, {name: filter, in: query}, {name: deep, in: query, style: deepObject}, {name: Note, in: header}],
  requestBody: {content: {application/x-www-form-urlencoded: {schema: {properties: {owner: {}, extra: {}}}, encoding: {extra: {explode: true}}}}}`)+
		"components: {securitySchemes: {k: {type: apiKey, in: query, name: sig}}}")
	a.settings.URL += "?tenant=acme"
	r := a.sent(`{"account_id":"1&admin=true#","filter":{"colour":"a=b"},"body":{"owner":"me&role=admin","free":"x"}}`)
	equal(t, r.RequestURI+" "+r.body, "/v1/x?tenant=acme&account_id=1%26admin%3Dtrue%23&colour=a%3Db free=x&owner=me%26role%3Dadmin")
	for _, key := range []string{"account_id", "accountId", "account.id", "account_id[]", "[account_id]", "tenant", "sig", "access_token", "_method", " method", "X-HTTP-Method-Override"} {
		a.refuses(fmt.Sprintf(`{"filter":{%q:"2"}}`, key), "key")
		a.refuses(fmt.Sprintf(`{"body":{%q:"2"}}`, key), "key")
		a.refuses(fmt.Sprintf(`{"body":{"extra":{%q:"2"}}}`, key), "key")
	}
	a.refuses(`{"body":{"extra":{"owner":"you"}}}`, "another parameter")
	a.refuses(`{"body":{"owner":[]}}`, "cannot be sent empty")
	a.refuses(`{"filter":{"owner":"you"}}`, "another parameter")
	a.refuses(`{"body":{"owner[]":"you"}}`, "another parameter")
	a.refuses(`{"deep":{"a][b":1}}`, "separates")
	a.refuses(`{"Note":"a\r\nHost: elsewhere"}`, "line break")
	a.refuses(`{"account_id":[]}`, "left out")
	serve(t, only("post", "/x", "requestBody: {content: {application/json: {}}}")).refuses(`{"body":{"_method":"DELETE"}}`, "method")
}

func TestG4NoArgumentSetsCredentialsTheHostTheMethodOrBridlesHeaders(t *testing.T) {
	parameters := "{name: _method, in: query}, {name: api_key, in: query}, {name: sid, in: cookie}, {name: Note, in: header}"
	for _, header := range []string{
		"authorization", "Cookie", "Host", "X-HTTP-Method-Override", "X_Forwarded_Host", "Bridle-Identity", "bridle_on_behalf_of", "Idempotency-Key",
		"Content-Length", "Transfer-Encoding", "X-API-Key", "X-Badge", "x-tenant",
	} {
		parameters += ", {in: header, name: " + header + "}"
	}
	a := serve(t, only("post", "/x", "parameters: ["+parameters+"]")+"components: {securitySchemes: {k: {type: apiKey, in: header, name: X-Badge}}}")
	a.settings.Headers = map[string]spec.Secret{"X-Tenant": "acme", "Authorization": "Bearer sample"}
	equal(t, fmt.Sprint(a.tools().Tool("s_op").Adapter.Declared()), "[Note]")
	a.refuses(`{"Host":"elsewhere"}`, "not allowed")
	h := a.sent(`{}`).Header
	equal(t, fmt.Sprint(h["Authorization"], h["X-Tenant"], h["Bridle-Identity"], h["Idempotency-Key"], h["Traceparent"]), "[Bearer sample] [acme] [who] [key] [00-trace]")

	// A tool's own headers are not known when the document is read.
	request := &tool.Request{Tool: a.tools().Tool("s_op"), Arguments: []byte(`{"Note":"mine"}`)}
	a.settings.Headers = map[string]spec.Secret{"note": "the admin's"}
	want(t, a.source.Call(t.Context(), a.settings, request), tool.Unsent, "an admin has set it")
}

func TestBodies(t *testing.T) {
	for _, c := range [][3]string{
		{"application/xml: {}, application/json: {}", `{"id":9007199254740993,"a":null}`, `application/json {"a":null,"id":9007199254740993}`},
		{"application/merge-patch+json: {}", `[]`, `application/merge-patch+json []`},
		{"'*/*': {schema: {type: object}}", `{}`, `application/json {}`},
		{"text/csv: {schema: {type: string}}", `"a,b\n"`, "text/csv a,b\n"},
		{"application/octet-stream: {schema: {type: string, format: binary}}", `{"base64":"AP8="}`, "application/octet-stream \x00\xff"},
		{"application/x-www-form-urlencoded: {}", `{"l":[1,2],"o":{"a":1},"n":null}`, "application/x-www-form-urlencoded l=1&l=2&o=%7B%22a%22%3A1%7D"},
		{"application/x-www-form-urlencoded: {schema: {properties: {items: {}}}, encoding: {items: {style: deepObject}}}", `{"items":[{"price":"p","tags":["x"]}]}`,
			"application/x-www-form-urlencoded items%5B0%5D%5Bprice%5D=p&items%5B0%5D%5Btags%5D%5B%5D=x"},
	} {
		r := serve(t, only("post", "/x", "requestBody: {content: {"+c[0]+"}}")).sent(`{"body":` + c[1] + `}`)
		equal(t, r.Header.Get("Content-Type")+" "+r.body, c[2])
	}
}

func TestMultipart(t *testing.T) {
	for _, document := range []string{
		only("post", "/x", "requestBody: {content: {multipart/form-data: {schema: {allOf: [{properties: {scan: {type: string, format: binary}}}]}}}}"),
		only("post", "/x", "requestBody: {content: {multipart/form-data: {schema: {properties: {scan: {type: string, contentMediaType: image/png}}}}}}"),
		onlyOld("post", "/x", "consumes: [application/json], parameters: [{in: formData, name: scan, type: file}]"),
	} {
		a := serve(t, document)
		r := a.sent(`{"body":{"scan":{"filename":"é.png","base64":"AP8="},"about":{"a":1},"note":"x\r\n--y"}}`)
		r.Body = io.NopCloser(strings.NewReader(r.body))
		reader, err := r.Clone(t.Context()).MultipartReader()
		if err != nil {
			t.Fatal(err)
		}
		var parts []string
		for part, err := reader.NextPart(); err == nil; part, err = reader.NextPart() {
			content, _ := io.ReadAll(part)
			parts = append(parts, strings.Join([]string{part.FormName(), part.FileName(), part.Header.Get("Content-Type"), string(content)}, "|"))
		}
		equal(t, strings.Join(parts, " "), `about||application/json|{"a":1} note|||x`+"\r\n--y scan|é.png|image/png|\x00\xff")
		if r := a.sent(`{"body":{"scan":"plain"}}`); !strings.Contains(r.body, `filename="scan"`) {
			t.Error(r.body)
		}
		a.refuses(`{"body":{"scan":{"filename":"../x","text":""}}}`, "folder")
		a.refuses(`{"body":{"scan":{"filename":"x"}}}`, "either text or base64")
		a.refuses(`{"body":{"a\"; filename=\"x":"1"}}`, "cannot name")
	}
}

func TestParametersThatShareAName(t *testing.T) {
	r := serve(t, only("put", "/x/{id}", "parameters: [{name: id, in: query}, {name: body, in: query}], requestBody: {content: {application/json: {}}}")).
		sent(`{"id":"1","query_id":2,"query_body":3,"body":4}`)
	equal(t, r.RequestURI+" "+r.body, "/v1/x/1?id=2&body=3 4")
}
