package standin

import (
	"context"
	"log"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// newTracker is the developer's issue tracker, which has one issue.
func newTracker(out *log.Logger) *server.MCPServer {
	tools := server.NewMCPServer("tracker", "1", server.WithToolHandlerMiddleware(func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			switch {
			case call.Header.Get("Authorization") != "Bearer sample-token":
				return mcp.NewToolResultError("the token is wrong"), nil
			case call.GetInt("number", 0) != 7:
				return mcp.NewToolResultError("there is no such issue"), nil
			}
			return next(ctx, call)
		}
	}))
	number := mcp.WithNumber("number", mcp.Required())
	tools.AddTool(mcp.NewTool("get_issue", mcp.WithDescription("Read an issue."), mcp.WithReadOnlyHintAnnotation(true), number),
		func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("A discount of 10% on $50 gives $40, and should give $45."), nil
		})
	tools.AddTool(mcp.NewTool("comment", mcp.WithDescription("Comment on an issue."), number, mcp.WithString("text", mcp.Required())),
		func(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			out.Printf("COMMENT on issue 7: %q", call.GetString("text", ""))
			return mcp.NewToolResultText("The comment was added."), nil
		})
	return tools
}
