// Package core_test follows tasks from submission to conclusion.
package core_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"bridle/internal/testkit"
)

const (
	// stdioSwitch makes the test binary an MCP server, for Bridle to start.
	stdioSwitch    = "SERVE_MCP_OVER_STDIO"
	parentVariable = "ONLY_FOR_BRIDLE"
)

func TestMain(m *testing.M) {
	if os.Getenv(stdioSwitch) == "" {
		_ = os.Setenv(parentVariable, "1")
		testkit.Main(m)
		return
	}
	s := server.NewMCPServer("child", "1")
	s.AddTool(mcp.NewTool("env", mcp.WithReadOnlyHintAnnotation(true)), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(strings.Join(os.Environ(), "\n")), nil
	})
	_ = server.ServeStdio(s)
	time.Sleep(time.Hour) // like many a server, it does not end when its input does
}
