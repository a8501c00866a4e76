package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	"github.com/tidwall/gjson"

	"bridle/internal/scripted"
)

// Each task makes both writes. Only the second honours its idempotency key.
const (
	charge = "charge"
	book   = "book"
)

const (
	writeTakes   = 150 * time.Millisecond
	writeTimeout = 10 * time.Second
)

const configuration = `
models: [{name: default, base_url: %[1]s/v1, model: scripted}]
servers: [{name: shop, url: %[1]s/mcp}]
tools:
  - {source: shop/charge, name: charge, timeout: %[2]s}
  - {source: shop/book, name: book, timeout: %[2]s, idempotent: true}
agents: [{name: clerk, tools: [charge, book], deliver_to: [crm]}]
destinations: [{name: crm, kind: webhook, url: %[1]s/hook}]
`

// A write is one tool's part in one order. Each task has an order of its own.
type write struct {
	tool  string
	order int
}

// The outside is the model, the tool server and the receiver, with their ledgers.
type outside struct {
	*httptest.Server

	mu sync.Mutex
	// arrivals holds the idempotency key of each call that came.
	arrivals map[write][]string
	// approved is set just before a person approves. early counts the calls that came before that.
	approved map[write]bool
	early    int
	inFlight map[write]net.Conn
	// hooks holds, by order, the webhook-id of each conclusion that came.
	hooks     map[int][]string
	dropHooks int
}

type connKey struct{}

func newOutside() *outside {
	o := &outside{arrivals: map[write][]string{}, approved: map[write]bool{}, inFlight: map[write]net.Conn{}, hooks: map[int][]string{}}
	shop := server.NewMCPServer("shop", "1")
	for _, name := range []string{charge, book} {
		shop.AddTool(mcp.NewTool(name, mcp.WithNumber("order", mcp.Required())), o.call)
	}
	routes := http.NewServeMux()
	routes.Handle("/v1/", scripted.Script(clerk))
	routes.Handle("/mcp", server.NewStreamableHTTPServer(shop))
	routes.HandleFunc("/hook", o.receive)
	o.Server = httptest.NewUnstartedServer(routes)
	o.Config.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connKey{}, conn)
	}
	o.Start()
	return o
}

func brief(order int) string { return fmt.Sprint("Order ", order) }

func orderIn(text string) (order int) {
	_, _ = fmt.Sscanf(text[max(0, strings.Index(text, "Order ")):], "Order %d", &order) // zero is no order's
	return order
}

// clerk plans both writes. The plan fixes the booking and leaves the charge open, so a person is asked again.
func clerk(r scripted.Request) scripted.Reply {
	order := orderIn(strings.Join(r.Said, "\n"))
	switch {
	case r.Planning():
		return scripted.Say(`{"summary": "Charge and book", "steps": [{"intent": "Charge", "tool": "charge"},
			{"intent": "Book", "tool": "book", "limits": [{"arg": "order", "rule": "equals", "value": %d}]}]}`, order)
	case len(r.Called) < 2:
		return scripted.Use([]string{charge, book}[len(r.Called)], fmt.Sprintf(`{"order": %d}`, order))
	}
	return scripted.Say("Done.")
}

func (o *outside) call(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	w := write{request.Params.Name, request.GetInt("order", 0)}
	o.mu.Lock()
	o.arrivals[w] = append(o.arrivals[w], request.Header.Get("Idempotency-Key"))
	if !o.approved[w] {
		o.early++
	}
	o.inFlight[w], _ = ctx.Value(connKey{}).(net.Conn)
	o.mu.Unlock()
	time.Sleep(writeTakes)
	o.mu.Lock()
	defer o.mu.Unlock()
	delete(o.inFlight, w)
	return mcp.NewToolResultText("ok"), nil
}

func (o *outside) receive(_ http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	o.mu.Lock()
	defer o.mu.Unlock()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	order := orderIn(gjson.GetBytes(body, "data.title").Str)
	o.hooks[order] = append(o.hooks[order], r.Header.Get("Webhook-Id"))
	if o.dropHooks > 0 {
		o.dropHooks--
		panic(http.ErrAbortHandler)
	}
}

func (o *outside) approve(w write) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.approved[w] = true
}

func (o *outside) arrived(w write) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.arrivals[w]) > 0
}

func (o *outside) flying() map[write]net.Conn {
	o.mu.Lock()
	defer o.mu.Unlock()
	return maps.Clone(o.inFlight)
}
