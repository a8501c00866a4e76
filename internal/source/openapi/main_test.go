package openapi_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"bridle/internal/httpx"
	"bridle/internal/quota"
	"bridle/internal/source/oauth"
	"bridle/internal/source/openapi"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

// An api is a server that keeps a ledger of the requests that reach it.
type api struct {
	t        testing.TB
	source   *openapi.Source
	settings spec.Server

	mu       sync.Mutex
	arrivals []arrival
	reply    http.HandlerFunc
}

type arrival struct {
	*http.Request
	body string
}

func newSource(t testing.TB) *openapi.Source {
	web := httpx.NewTransports()
	t.Cleanup(web.Shared.CloseIdleConnections)
	return openapi.New(web, &oauth.Service{Web: web}, new(quota.Memory).NewSlots())
}

// serve starts an API under /v1 that the document describes.
func serve(t testing.TB, document string) *api {
	a := &api{t: t, source: newSource(t), reply: func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"ok": true}`) }}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a.mu.Lock()
		a.arrivals = append(a.arrivals, arrival{r, string(body)})
		reply := a.reply
		a.mu.Unlock()
		reply(w, r)
	}))
	t.Cleanup(web.Close)
	a.settings = spec.Server{Name: "s", URL: web.URL + "/v1", OpenAPI: spec.APIDocument(document), TrustHints: true}
	return a
}

// only is a document with one operation, named op.
func only(method, path, rest string) string {
	return fmt.Sprintf("openapi: 3.0.3\npaths: {%q: {%s: {operationId: op, %s}}}\n", path, method, rest)
}

func onlyOld(method, path, rest string) string {
	return strings.Replace(only(method, path, rest), "openapi: 3.0.3", "swagger: '2.0'", 1)
}

func compile(settings spec.Server, listing spec.Listing) *spec.Config {
	return spec.Compile(1, spec.Snapshot{Document: spec.Document{Servers: []spec.Server{settings}}, Listings: map[string]spec.Listing{settings.Name: listing}}, nil)
}

func (a *api) tools() *spec.Config {
	a.t.Helper()
	listing, err := a.source.List(a.t.Context(), a.settings)
	if err != nil {
		a.t.Fatal(err)
	}
	return compile(a.settings, listing)
}

// call calls op as the gate would, with arguments that its schema accepts.
func (a *api) call(arguments string) tool.Response {
	a.t.Helper()
	t := a.tools().Tool("s_op")
	if !t.Usable() {
		a.t.Fatal(t.Problem)
	} else if _, err := t.Accept([]byte(arguments)); err != nil {
		return tool.Response{Status: tool.Refused, Text: err.Error()}
	}
	request := &tool.Request{Tool: t, Arguments: []byte(arguments), Identity: "who", Traceparent: "00-trace"}
	if t.Effect == tool.Write {
		request.Key = "key"
	}
	return a.source.Call(a.t.Context(), a.settings, request)
}

func (a *api) arrived() []arrival {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.arrivals)
}

// sent makes a call, and returns the one request that it became.
func (a *api) sent(arguments string) arrival {
	a.t.Helper()
	before := len(a.arrived())
	want(a.t, a.call(arguments), tool.OK, "")
	if len(a.arrived()) != before+1 {
		a.t.Fatal(len(a.arrived())-before, "requests arrived")
	}
	return a.arrived()[before]
}

// refuses checks that a call is not sent, and why.
func (a *api) refuses(arguments, why string) {
	a.t.Helper()
	before := len(a.arrived())
	if got := a.call(arguments); len(a.arrived()) != before || got.Retryable || !strings.Contains(got.Text, why) {
		a.t.Errorf("%s: want it refused with %q, got %s %s", arguments, why, got.Status, got.Text)
	}
}

func want(t testing.TB, got tool.Response, status tool.Status, part string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Text, part) {
		t.Fatalf("want %s with %q, got %s %.500q", status, part, got.Status, got.Text)
	}
}

func equal(t testing.TB, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("want %s\n got %s", want, got)
	}
}
