package mcp_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"bridle/internal/spec"
	"bridle/internal/tool"
)

func TestEveryTransportAndVersion(t *testing.T) {
	sse := serve(t, server.NewSSEServer(sample(), server.WithSSEEndpoint("/mcp")))
	servers := map[string]spec.Server{"stdio 2026-07-28": child("plain"), "stdio 2025-11-25": child("strict"), "sse 2025-11-25": sse}
	for _, version := range protocol.ValidProtocolVersions {
		servers["http "+version] = serve(t, answering(version, speaking(version, sample())))
	}
	for name, settings := range servers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pool := newPool(t)
			listing, err := pool.List(t.Context(), settings)
			if health := pool.Health(settings); err != nil || len(listing.Tools) < 3 || fmt.Sprint(health.Transport, " ", health.Version) != name {
				t.Fatal(err, len(listing.Tools), health)
			}
			want(t, pool.Call(t.Context(), settings, write("meta")), tool.OK, "who 00-trace key")
			want(t, pool.Call(t.Context(), settings, write("none")), tool.Failed, "TOOL_ERROR")

			ctx, cancel := context.WithCancel(t.Context())
			slow, shown := write("slow"), make(chan string, 1)
			slow.Progress = func(text string) { shown <- text; cancel() }
			want(t, pool.Call(ctx, settings, slow), tool.Unknown, "NO_REPLY")
			if text := <-shown; text != "25%\n" {
				t.Fatal(text)
			}
		})
	}
}

// answering makes a server settle on an older version than it is offered.
func answering(version string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(protocol.LATEST_LEGACY_PROTOCOL_VERSION), []byte(version))))
		next.ServeHTTP(w, r)
	})
}

// intercept counts the requests of one method, and answers them itself if it has a reply.
func intercept(method string, count *atomic.Int32, next http.Handler, reply func(w http.ResponseWriter, id string)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if gjson.GetBytes(body, "method").Str == method {
			if count.Add(1); reply != nil {
				reply(w, gjson.GetBytes(body, "id").Raw)
				return
			}
		}
		next.ServeHTTP(w, r)
	})
}

func TestG5AWriteLeavesOnceAndIsRefusedOnlyWhereTheProtocolSaysSo(t *testing.T) {
	var strayed atomic.Int32
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	status := func(code int) func(http.ResponseWriter, string) {
		return func(w http.ResponseWriter, _ string) { w.Header().Set("Location", elsewhere.URL); w.WriteHeader(code) }
	}
	type answer struct {
		reply  func(http.ResponseWriter, string)
		status tool.Status
	}
	answers := map[string]answer{
		"dropped": {func(http.ResponseWriter, string) { panic(http.ErrAbortHandler) }, tool.Unknown},
		"stream that cannot be resumed": {func(w http.ResponseWriter, _ string) {
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprint(w, "id: 1\nretry: 10\ndata:\n\n")
		}, tool.Unknown},
		"a gateway's time-out": {func(w http.ResponseWriter, id string) {
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32001,"message":"Request timed out"}}`, id)
		}, tool.Unknown},
	}
	for code := 200; code < 600; code++ {
		if code == http.StatusUnauthorized || code == http.StatusForbidden || code == http.StatusTooManyRequests {
			answers[fmt.Sprint(code)] = answer{status(code), tool.Failed}
		} else if http.StatusText(code) != "" {
			answers[fmt.Sprint(code)] = answer{status(code), tool.Unknown}
		}
	}
	for name, c := range answers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var arrived atomic.Int32
			routes := http.NewServeMux()
			routes.Handle("GET /", http.NotFoundHandler())
			routes.Handle("/", intercept("tools/call", &arrived, speaking("2025-11-25", sample()), c.reply))
			settings := serve(t, routes)
			want(t, newPool(t).Call(t.Context(), settings, write("meta")), c.status, "")
			if arrived.Load() != 1 || strayed.Load() != 0 {
				t.Fatal(arrived.Load(), "arrived;", strayed.Load(), "went to another host")
			}
		})
	}
}

func TestAChildThatDiesOrFloodsIsStartedAgain(t *testing.T) {
	t.Parallel()
	pool, settings := newPool(t), child("plain")
	for name, cause := range map[string]string{"die": "the program ended (exit status 3)", "flood": "more than 16 MiB"} {
		want(t, pool.Call(t.Context(), settings, write(name)), tool.Unknown, cause)
		eventually(t, "the cause shows", func() bool { return strings.Contains(pool.Health(settings).LastError, cause) })
		want(t, pool.Call(t.Context(), settings, read("meta")), tool.OK, "who")
	}
	if health := pool.Health(settings); health.Error != "" || !strings.Contains(health.Stderr, "listening on stdio") || !strings.Contains(health.Stderr, "Starting up") {
		t.Fatal(health)
	}
}

func TestAChildThatOnlyPrintsIsEnded(t *testing.T) {
	t.Parallel()
	_, err := newPool(t).List(t.Context(), spec.Server{Name: "s", Command: "yes", Args: []string{strings.Repeat("noise", 100)}})
	if !strings.Contains(fmt.Sprint(err), "more than 16 MiB") {
		t.Fatal(err)
	}
}

func TestAChildThatStopsReadingHoldsNoCallPastItsTime(t *testing.T) {
	t.Parallel()
	pool, settings := newPool(t), child("deaf")
	eventually(t, "a call has been sent and given up", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		return pool.Call(ctx, settings, read("meta", `{"x":"`+strings.Repeat("x", 1<<20)+`"}`)).Status == tool.Unknown
	})
}

func TestAServerIsToldOfACancel(t *testing.T) {
	var told atomic.Int32
	settings := serve(t, intercept("notifications/cancelled", &told, speaking("2025-11-25", sample()), nil))
	ctx, cancel := context.WithCancel(t.Context())
	slow := read("slow")
	slow.Progress = func(string) { cancel() }
	newPool(t).Call(ctx, settings, slow)
	eventually(t, "the server is told", func() bool { return told.Load() == 1 })
}

func answer(request *tool.Request, asked tool.Response, text string) *tool.Request {
	request = new(*request)
	request.Input = &tool.Input{State: asked.Input.State, Answer: text, Declined: text == ""}
	return request
}

func TestAQuestionInTheNewestProtocolIsAnsweredOnAnyNode(t *testing.T) {
	settings, request := serve(t, speaking("2026-07-28", sample())), write("book")
	asked := newPool(t).Call(t.Context(), settings, request)
	want(t, asked, tool.NeedsInput, "seats (a whole number)")
	other := newPool(t)
	asked = other.Call(t.Context(), settings, answer(request, asked, "seats: many"))
	want(t, asked, tool.NeedsInput, "That answer does not fit")
	want(t, other.Call(t.Context(), settings, answer(request, asked, "Seats: 2")), tool.OK, "accept map[aisle:true seats:2] s1")
	want(t, other.Call(t.Context(), settings, answer(request, asked, "")), tool.OK, "decline")
}

func TestG5AQuestionInMidCallNeverRepeatsAWrite(t *testing.T) {
	var arrived atomic.Int32
	for _, settings := range []spec.Server{child("strict"), serve(t, intercept("tools/call", &arrived, speaking("2025-11-25", sample()), nil))} {
		pool := newPool(t)
		asked := pool.Call(t.Context(), settings, write("book"))
		want(t, asked, tool.NeedsInput, "How many?")
		want(t, pool.Call(t.Context(), settings, read("meta")), tool.OK, "who")
		other := newPool(t)
		want(t, other.Call(t.Context(), settings, answer(write("book"), asked, "seats: 2")), tool.Unknown, "no longer open")
		want(t, other.Call(t.Context(), settings, answer(read("book"), asked, "seats: 3")), tool.OK, "seats:3")
		want(t, pool.Call(t.Context(), settings, answer(write("book"), asked, `{"seats": 4, "aisle": false}`)), tool.OK, "aisle:false seats:4")
	}
	if arrived.Load() != 3 {
		t.Fatal("want the write and two reads, got", arrived.Load())
	}
}

func TestAQuestionThatCouldBeAnotherCallsIsPutToNobody(t *testing.T) {
	pool, settings := newPool(t), child("strict")
	slow, begun := read("slow"), make(chan struct{})
	slow.Progress = func(string) { close(begun) }
	go pool.Call(t.Context(), settings, slow)
	<-begun
	want(t, pool.Call(t.Context(), settings, read("book")), tool.Unknown, "cannot tell which call")
}

func TestALongRunningTask(t *testing.T) {
	s := sample()
	s.AddTaskTool(protocol.NewTool("research", protocol.WithTaskSupport(protocol.TaskSupportRequired)),
		func(context.Context, protocol.CallToolRequest) (*protocol.CreateTaskResult, error) {
			return &protocol.CreateTaskResult{Content: []protocol.Content{protocol.NewTextContent("found")}}, nil
		})
	settings, request := serve(t, speaking("2025-11-25", s)), write("research")
	request.Tool.Source.Execution.TaskSupport = "required"
	want(t, newPool(t).Call(t.Context(), settings, request), tool.OK, "found")
}

func TestResourcesAreReadAsTools(t *testing.T) {
	s := sample()
	s.AddResource(protocol.NewResource("notes://one", "One"), func(context.Context, protocol.ReadResourceRequest) ([]protocol.ResourceContents, error) {
		return []protocol.ResourceContents{protocol.TextResourceContents{URI: "notes://one", Text: "a note"}}, nil
	})
	settings := serve(t, server.NewStreamableHTTPServer(s))
	pool := newPool(t)
	if listing, err := pool.List(t.Context(), settings); len(listing.Tools) != 5 {
		t.Fatal(err, listing.Tools)
	}
	want(t, pool.Call(t.Context(), settings, read(spec.ListResources)), tool.OK, `"uri":"notes://one"`)
	want(t, pool.Call(t.Context(), settings, read(spec.ReadResource, `{"uri":"notes://one"}`)), tool.OK, "a note")
}

func TestAListWithNoEndIsRefused(t *testing.T) {
	var pages atomic.Int32
	settings := serve(t, intercept("tools/list", &pages, server.NewStreamableHTTPServer(sample()), func(w http.ResponseWriter, id string) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"tools":[],"nextCursor":"again"}}`, id)
	}))
	if _, err := newPool(t).List(t.Context(), settings); pages.Load() != 2 || !strings.Contains(fmt.Sprint(err), "no last page") {
		t.Fatal(err, pages.Load())
	}
}

func TestANoticeOfChangedToolsMakesAListingDue(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		s := sample()
		settings := serve(t, answering(version, speaking(version, s)))
		pool := newPool(t)
		if _, err := pool.List(t.Context(), settings); err != nil || pool.Due(settings) {
			t.Fatal("due at once", err)
		}
		for deadline := time.Now().Add(30 * time.Second); !pool.Due(settings); time.Sleep(10 * time.Millisecond) { // before the regular listing
			if s.AddTool(protocol.NewTool("more"), nil); time.Now().After(deadline) {
				t.Fatal("no notice came in", version)
			}
		}
	}
}

// BenchmarkRead includes the server's work, since both are in one process.
func BenchmarkRead(b *testing.B) {
	web := httptest.NewServer(server.NewStreamableHTTPServer(sample()))
	b.Cleanup(web.Close)
	pool, settings, request := newPool(b), spec.Server{Name: "s", URL: web.URL}, read("meta")
	b.ReportAllocs()
	for b.Loop() {
		want(b, pool.Call(b.Context(), settings, request), tool.OK, "who")
	}
}
