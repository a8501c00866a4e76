package openapi_test

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"bridle/internal/tool"
)

func TestG5AWriteLeavesOnceAndOnlyA4xxRefusesIt(t *testing.T) {
	for code := 200; code < 600; code++ {
		if http.StatusText(code) == "" {
			continue
		}
		wanted := map[int]tool.Status{2: tool.OK, 3: tool.Unknown, 4: tool.Failed, 5: tool.Unknown}[code/100]
		if code == http.StatusRequestTimeout {
			wanted = tool.Unknown
		}
		for _, method := range []string{"post", "get"} { // unless hints are trusted, a GET is a write too
			a := serve(t, only(method, "/x", ""))
			a.settings.TrustHints = false
			a.reply = func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Location", "/v1/y"); w.WriteHeader(code) }
			if got := a.call(`{}`); got.Status != wanted || len(a.arrived()) != 1 || got.Retryable != (code == http.StatusTooManyRequests) {
				t.Error(method, code, got, len(a.arrived()))
			}
		}
	}
}

func TestG5AWriteWhoseReplyIsLostIsNotSentAgain(t *testing.T) {
	a := serve(t, only("put", "/x", ""))
	a.sent(`{}`) // which would leave a connection for Go to replay on
	a.reply = func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	want(t, a.call(`{}`), tool.Unknown, "NO_REPLY")
	equal(t, fmt.Sprint(len(a.arrived())), "2")

	a.reply = func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		fmt.Fprint(w, "{")
	}
	want(t, a.call(`{}`), tool.OK, "Do not repeat it")

	closed := httptest.NewServer(nil)
	closed.Close()
	a.settings.URL = closed.URL
	want(t, a.call(`{}`), tool.Unsent, "nothing was done")
}

func TestAReadFollowsARedirectOnlyWithinItsServer(t *testing.T) {
	a, elsewhere := serve(t, only("get", "/x", "parameters: [{name: to, in: query}]")), serve(t, "")
	a.reply = func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusTemporaryRedirect)
		} else {
			fmt.Fprint(w, r.URL.Path)
		}
	}
	want(t, a.call(`{"to":"/v1/moved"}`), tool.OK, "/v1/moved")
	want(t, a.call(`{"to":"`+elsewhere.settings.URL+`"}`), tool.Failed, "was not followed")
	equal(t, fmt.Sprint(len(elsewhere.arrived())), "0")
}

func TestResults(t *testing.T) {
	for _, c := range []struct {
		code             int
		kind, body, want string
	}{
		{200, "application/json", "\uFEFF{\n  \"id\": 9007199254740993\n}", `ok false {"id":9007199254740993}`},
		{201, "", "", `ok false {"location":"/v1/x/7","status":201}`},
		{200, "text/csv; charset=iso-8859-1", "K\xe4se", "ok false Käse"},
		{200, "application/zip", "PK\x00\xff", "ok false [4 bytes of application/zip, kept in the trace]"},
		{200, "image/png", "\x89PNG\r\n\x1a\n\x00", "ok false [an image]9"},
		{200, "text/plain", strings.Repeat("x", 17<<20), "failed false TOOL_ERROR: the result could not be read: it is larger than 16 MiB. Ask for less."},
		{404, "application/json", `{"detail": "No such pet"}`, `failed false TOOL_ERROR: HTTP 404 Not Found {"detail":"No such pet"}`},
		{503, "text/plain", "later", "failed true TOOL_ERROR: HTTP 503 Service Unavailable later"},
	} {
		a := serve(t, only("get", "/x", ""))
		a.reply = func(w http.ResponseWriter, _ *http.Request) {
			maps.Copy(w.Header(), http.Header{"Content-Type": {c.kind}, "Location": {"/v1/x/7"}, "Retry-After": {"7"}})
			w.WriteHeader(c.code)
			fmt.Fprint(w, c.body)
		}
		got := a.call(`{}`)
		for _, image := range got.Images {
			got.Text += fmt.Sprint(len(image.Bytes))
		}
		if equal(t, fmt.Sprint(got.Status, " ", got.Retryable, " ", got.Text), c.want); got.Retryable && got.RetryAfter != 7*time.Second {
			t.Error(got.RetryAfter)
		}
	}
}

// BenchmarkRead includes the server's work, since both are in one process.
func BenchmarkRead(b *testing.B) {
	a := serve(b, only("get", "/x/{id}", "parameters: [{name: q, in: query}]"))
	request := &tool.Request{Tool: a.tools().Tool("s_op"), Arguments: []byte(`{"id":"7","q":"tea"}`)}
	b.ReportAllocs()
	for b.Loop() {
		want(b, a.source.Call(b.Context(), a.settings, request), tool.OK, "ok")
	}
}
