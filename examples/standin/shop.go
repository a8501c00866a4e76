package standin

import (
	"context"
	"log"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// shop is the support desk's order system. It serves every store, and believes the one that a call names.
type shop struct {
	out    *log.Logger
	mu     sync.Mutex
	orders map[orderKey]*order
}

type orderKey struct{ store, id string }

type order struct {
	ID       string  `json:"order_id"`
	Item     string  `json:"item"`
	DaysOld  int     `json:"days_old"`
	Paid     float64 `json:"paid"`
	Refunded float64 `json:"refunded"`
}

func newShop(out *log.Logger) *server.MCPServer {
	s := &shop{out: out, orders: map[orderKey]*order{
		{"acme", "1001"}:   {ID: "1001", Item: "Kettle", DaysOld: 5, Paid: 40},
		{"globex", "2001"}: {ID: "2001", Item: "Desk lamp", DaysOld: 9, Paid: 65},
	}}
	store, id := mcp.WithString("store", mcp.Required()), mcp.WithString("order_id", mcp.Required())
	tools := server.NewMCPServer("shop", "1", server.WithInstructions("Amounts are in dollars."))
	tools.AddTool(mcp.NewTool("get_order", mcp.WithDescription("Read an order."), mcp.WithReadOnlyHintAnnotation(true), store, id),
		s.withOrder(func(o *order, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) { return mcp.NewToolResultJSON(*o) }))
	tools.AddTool(mcp.NewTool("refund", mcp.WithDescription("Pay back part or all of an order."), store, id, mcp.WithNumber("amount", mcp.Required(), mcp.Min(0.01))),
		s.withOrder(s.refund))
	return tools
}

func (s *shop) withOrder(do func(*order, mcp.CallToolRequest) (*mcp.CallToolResult, error)) server.ToolHandlerFunc {
	return func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		o := s.orders[orderKey{call.GetString("store", ""), call.GetString("order_id", "")}]
		if o == nil {
			return mcp.NewToolResultError("this store has no such order"), nil
		}
		return do(o, call)
	}
}

func (s *shop) refund(o *order, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	amount := call.GetFloat("amount", 0)
	if o.Refunded+amount > o.Paid {
		return mcp.NewToolResultError("that is more than is left of the order"), nil
	}
	o.Refunded += amount
	s.out.Printf("REFUND of $%g on order %s of %s", amount, o.ID, call.GetString("store", ""))
	return mcp.NewToolResultJSON(*o)
}
