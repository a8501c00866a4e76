package servers_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"bridle/internal/run"
	. "bridle/internal/testkit"
)

func TestAServersQuestionOutlastsARestart(t *testing.T) {
	w := Empty(t)
	w.Server.MCP.AddTool(mcp.NewTool("close", mcp.WithReadOnlyHintAnnotation(true)), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if reply := server.ElicitationResponse(r.Params.InputResponses, "why"); reply != nil {
			return mcp.NewToolResultText(fmt.Sprint("closed ", reply.Content)), nil
		}
		return server.NewInputRequestBuilder("").Elicit("why", mcp.ElicitationParams{Message: "Why close it?", RequestedSchema: map[string]any{
			"type": "object", "properties": map[string]any{"reason": map[string]any{"type": "string", "enum": []string{"price", "moved"}}},
		}}).ToolResult(), nil
	})
	w.Apply(Basics)
	task := start(w, w.Person, "support", "billing_close", `{}`)
	Contains(t, w.Asked(task, run.KindQuestion).Text, "The server billing asks: Why close it?", "from price, moved")
	w.Restart()
	w.Decide(w.Asked(task, run.KindQuestion), run.Answer, "bored")
	Contains(t, w.Asked(task, run.KindQuestion).Text, "does not fit")
	w.Decide(w.Asked(task, run.KindQuestion), run.Answer, "Price")
	w.Ends(task, run.Completed)
	Equal(t, w.Model.Last().Last, "closed map[reason:price]")
}
