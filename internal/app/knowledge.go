package app

import (
	"context"

	"bridle/internal/tool"
)

type knowledgeArea struct{}

// knowledgeTools declares the area's built-in tools. It runs before the configuration is read.
func (a *App) knowledgeTools(context.Context) []tool.Tool { return nil }

// openKnowledge wires knowledge and memory.
func (a *App) openKnowledge(context.Context) error {
	return nil
}
