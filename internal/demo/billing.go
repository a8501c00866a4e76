package demo

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// billing is the company's system of record. It lives in memory, so a restart resets it.
type billing struct {
	mu       sync.Mutex
	accounts map[string]*account
	quotes   map[string]quote
	// changes holds the result of each plan change by its idempotency key.
	changes map[string]change
}

type account struct {
	ID       string    `json:"account_id"`
	Company  string    `json:"company"`
	Plan     string    `json:"plan"`
	Invoices []invoice `json:"invoices"`
}

type invoice struct {
	ID       string  `json:"invoice_id"`
	Amount   float64 `json:"amount"`
	Refunded float64 `json:"refunded"`
}

type quote struct {
	ID      string  `json:"quote_id"`
	Account string  `json:"account_id"`
	Plan    string  `json:"plan"`
	Price   float64 `json:"price"`
	Starts  string  `json:"starts"`
}

type change struct {
	Status string `json:"status"`
	Plan   string `json:"plan"`
	Starts string `json:"starts"`
}

var prices = map[string]float64{"monthly-pro": 49, "annual-pro": 490}

func newBilling(verify server.ToolHandlerMiddleware) *server.MCPServer {
	b := &billing{quotes: map[string]quote{}, changes: map[string]change{}, accounts: map[string]*account{
		"8143": {"8143", "Sample Ltd", "monthly-pro", []invoice{{ID: "inv_1001", Amount: 49}}},
		"2077": {"2077", "Acme (sample)", "monthly-pro", []invoice{{ID: "inv_1001", Amount: 49}}},
	}}
	s := server.NewMCPServer("billing", "1", server.WithToolHandlerMiddleware(verify),
		server.WithInstructions("Prices are in dollars. A plan changes only against a quote."))
	text := func(name, about string, more ...mcp.PropertyOption) mcp.ToolOption {
		return mcp.WithString(name, append(more, mcp.Required(), mcp.Description(about))...)
	}
	define := func(name, about string, reads bool, inputs ...mcp.ToolOption) mcp.Tool {
		return mcp.NewTool(name, append(inputs, mcp.WithDescription(about), mcp.WithReadOnlyHintAnnotation(reads), text("account_id", "The account."))...)
	}
	s.AddTool(define("get_account", "Read the account: its plan and invoices.", true),
		handler(b, func(a *account, _ mcp.CallToolRequest) (account, error) { return *a, nil }))
	s.AddTool(define("get_quote", "Get the price and start date of a plan.", true, text("plan", "The plan.", mcp.Enum("monthly-pro", "annual-pro"))),
		handler(b, b.quote))
	s.AddTool(define("change_plan", "Move the account to a quoted plan. The customer is charged.", false, text("quote_id", "From get_quote.")),
		handler(b, b.changePlan))
	s.AddTool(define("refund", "Pay back part or all of an invoice.", false, text("invoice_id", "From get_account."), mcp.WithNumber("amount", mcp.Required(), mcp.Min(0.01))),
		handler(b, refund))
	return s
}

func handler[Result any](b *billing, do func(*account, mcp.CallToolRequest) (Result, error)) server.ToolHandlerFunc {
	return func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		b.mu.Lock()
		defer b.mu.Unlock()
		a := b.accounts[call.GetString("account_id", "")]
		if a == nil {
			return mcp.NewToolResultError("there is no such account"), nil
		}
		result, err := do(a, call)
		if err != nil {
			return mcp.NewToolResultError(err.Error()), nil
		}
		encoded, err := json.Marshal(result)
		return mcp.NewToolResultText(string(encoded)), err
	}
}

func (b *billing) quote(a *account, call mcp.CallToolRequest) (quote, error) {
	plan, now := call.GetString("plan", ""), time.Now()
	starts := time.Date(now.Year(), now.Month()+1, 1, 0, 0, 0, 0, time.UTC)
	q := quote{fmt.Sprint("q_", 77+len(b.quotes)), a.ID, plan, prices[plan], starts.Format(time.DateOnly)}
	b.quotes[q.ID] = q
	return q, nil
}

func (b *billing) changePlan(a *account, call mcp.CallToolRequest) (change, error) {
	key := call.Header.Get("Idempotency-Key")
	if made, repeated := b.changes[key]; repeated {
		return made, nil
	}
	q := b.quotes[call.GetString("quote_id", "")]
	if q.Account != a.ID {
		return change{}, errors.New("this account has no such quote")
	}
	a.Plan, b.changes[key] = q.Plan, change{"applied", q.Plan, q.Starts}
	return b.changes[key], nil
}

func refund(a *account, call mcp.CallToolRequest) (invoice, error) {
	for i := range a.Invoices {
		if paid, amount := &a.Invoices[i], call.GetFloat("amount", 0); paid.ID == call.GetString("invoice_id", "") {
			if paid.Refunded+amount > paid.Amount {
				return invoice{}, errors.New("that is more than is left of the invoice")
			}
			paid.Refunded += amount
			return *paid, nil
		}
	}
	return invoice{}, errors.New("this account has no such invoice")
}
