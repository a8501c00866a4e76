package mcp_test

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	protocol "github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"bridle/internal/httpx"
	"bridle/internal/quota"
	"bridle/internal/source/mcp"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

// childSwitch makes the test binary an MCP server. Its value names a habit.
const childSwitch = "SERVE_MCP_OVER_STDIO"

func TestMain(m *testing.M) {
	habit := os.Getenv(childSwitch)
	if habit == "" {
		os.Exit(m.Run())
	}
	fmt.Println("Starting up {")
	fmt.Fprintln(os.Stderr, "listening on stdio")
	input := bufio.NewReader(os.Stdin)
	first, _ := input.ReadString('\n')
	if habit == "strict" && !strings.Contains(first, `"initialize"`) {
		os.Exit(2)
	}
	s := sample()
	if habit == "logging" {
		logs, logged := io.Pipe()
		go logRequests(bufio.NewScanner(io.MultiReader(strings.NewReader(first), input)), logged)
		first, input = "", bufio.NewReader(logs)
	}
	s.AddTool(protocol.NewTool("die"), func(context.Context, protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		os.Exit(3)
		return text("")
	})
	s.AddTool(protocol.NewTool("flood"), func(context.Context, protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		return text(strings.Repeat("x", 17<<20))
	})
	var source io.Reader = input
	if habit == "deaf" {
		source, _ = io.Pipe()
		go time.Sleep(time.Hour)
	}
	_ = server.NewStdioServer(s).Listen(context.Background(), io.MultiReader(strings.NewReader(first), source), os.Stdout)
}

// logRequests passes each request on, once it has printed lines of a log that name its id.
func logRequests(requests *bufio.Scanner, to io.Writer) {
	for requests.Scan() {
		if id := gjson.Get(requests.Text(), "id"); id.Exists() {
			fmt.Printf(`{"level":"info","id":%s,"msg":"handling"}`+"\n"+`{"id":%[1]s,"result":"cached"}`+"\n"+`{"jsonrpc":"2.0","id":%[1]s,"took":0}`+"\n", id.Raw)
		}
		fmt.Fprintln(to, requests.Text())
	}
}

func text(content string) (*protocol.CallToolResult, error) {
	return protocol.NewToolResultText(content), nil
}

// sample is a real server that lists one tool a page.
func sample() *server.MCPServer {
	s := server.NewMCPServer("sample", "1", server.WithPaginationLimit(1), server.WithToolCapabilities(true), server.WithElicitation(), server.WithTaskCapabilities(true, true, true))
	s.AddTool(protocol.NewTool("meta"), func(_ context.Context, r protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		meta := r.Params.Meta.AdditionalFields
		return text(fmt.Sprint(meta["bridle/identity"], " ", meta["traceparent"], " ", meta["bridle/idempotency-key"]))
	})
	s.AddTool(protocol.NewTool("slow"), func(ctx context.Context, r protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		_ = s.SendNotificationToClient(ctx, "notifications/progress", map[string]any{"progressToken": r.Params.Meta.ProgressToken, "progress": 1, "total": 4})
		<-ctx.Done()
		return nil, ctx.Err()
	})
	s.AddTool(protocol.NewTool("book"), func(_ context.Context, r protocol.CallToolRequest) (*protocol.CallToolResult, error) {
		if reply := server.ElicitationResponse(r.Params.InputResponses, "seats"); reply != nil {
			return text(fmt.Sprint(reply.Action, " ", reply.Content, " ", r.Params.RequestState))
		}
		return server.NewInputRequestBuilder("s1").Elicit("seats", protocol.ElicitationParams{Message: "How many?", RequestedSchema: map[string]any{
			"type": "object", "required": []string{"seats"},
			"properties": map[string]any{"seats": map[string]any{"type": "integer"}, "aisle": map[string]any{"type": "boolean", "default": true}},
		}}).ToolResult(), nil
	})
	return s
}

func child(habit string) spec.Server {
	return spec.Server{Name: "s", Command: os.Args[0], Env: map[string]spec.Secret{childSwitch: spec.Secret(habit)}}
}

func serve(t testing.TB, handler http.Handler) spec.Server {
	web := httptest.NewServer(handler)
	t.Cleanup(func() { web.CloseClientConnections(); web.Close() })
	return spec.Server{Name: "s", URL: web.URL + "/mcp"}
}

func speaking(version string, s *server.MCPServer) http.Handler {
	return server.NewStreamableHTTPServer(s, server.WithStreamableHTTPProtocolVersions(version))
}

func newPool(t testing.TB) *mcp.Pool {
	web := httpx.NewTransports()
	t.Cleanup(web.Shared.CloseIdleConnections)
	pool := mcp.NewPool(mcp.Options{
		Log: slog.New(slog.DiscardHandler), Confine: slices.Clone[[]string], Web: web, Results: new(quota.Memory).NewSlots(),
	})
	t.Cleanup(pool.Close)
	return pool
}

func read(name string, arguments ...string) *tool.Request {
	return &tool.Request{
		Tool: &tool.Tool{Server: "s", Source: tool.Definition{Name: name}}, Arguments: []byte(cmp.Or(append(arguments, "{}")...)),
		Identity: "who", Traceparent: "00-trace",
	}
}

func write(name string) *tool.Request {
	request := read(name)
	request.Key = "key"
	return request
}

func want(t testing.TB, got tool.Response, status tool.Status, part string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Text, part) {
		t.Fatalf("want %s with %q, got %s %.500q", status, part, got.Status, got.Text)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}
