package examples_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// npx serves, over stdio, the tools that the pages use from the two published servers, so that the tests need no npm.
// Names, arguments and the forms of results are those of the real ones.
func npx(args []string) {
	tools := server.NewMCPServer("npx", "1")
	switch {
	case args[1] == "@modelcontextprotocol/server-filesystem":
		path := mcp.WithString("path", mcp.Required())
		tools.AddTool(mcp.NewTool("read_text_file", mcp.WithReadOnlyHintAnnotation(true), path), readTextFile)
		tools.AddTool(mcp.NewTool("write_file", path, mcp.WithString("content", mcp.Required())), writeFile)
	case strings.HasPrefix(args[1], "@toolbox-sdk/server@"):
		tools.AddTool(mcp.NewTool("execute_sql", mcp.WithString("sql", mcp.Required())), executeSQL)
	default:
		log.Fatal("no stand-in for ", args)
	}
	if err := server.ServeStdio(tools); err != nil {
		log.Fatal(err)
	}
}

func readTextFile(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	content, err := os.ReadFile(call.GetString("path", ""))
	return mcp.NewToolResultStructured(map[string]string{"content": string(content)}, string(content)), err
}

func writeFile(_ context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	return mcp.NewToolResultText("Written."), os.WriteFile(call.GetString("path", ""), []byte(call.GetString("content", "")), 0o644)
}

// executeSQL gives each row as a part of its own, as Toolbox does.
func executeSQL(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	conn, err := pgx.Connect(ctx, os.ExpandEnv("host=$POSTGRES_HOST port=$POSTGRES_PORT dbname=$POSTGRES_DATABASE user=$POSTGRES_USER password=$POSTGRES_PASSWORD"))
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	rows, _ := conn.Query(ctx, fmt.Sprintf("WITH result AS (%s) SELECT row_to_json(result)::text FROM result", call.GetString("sql", "")))
	parts, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (mcp.Content, error) {
		text, err := pgx.RowTo[string](row)
		return mcp.NewTextContent(text), err
	})
	if err != nil {
		return mcp.NewToolResultError(err.Error()), nil
	}
	return &mcp.CallToolResult{Content: parts}, nil
}
