package app

import (
	"context"

	"bridle/internal/tool"
)

type workspaceArea struct{}

// workspaceTools declares the area's built-in tools. It runs before the configuration is read.
func (a *App) workspaceTools(context.Context) []tool.Tool { return nil }

// openWorkspace wires workspaces, the sandbox and skills.
func (a *App) openWorkspace(context.Context) error {
	return nil
}
