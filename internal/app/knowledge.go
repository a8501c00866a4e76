package app

import (
	"context"

	"bridle/internal/knowledge"
	"bridle/internal/tool"
	"bridle/web/api"
	"bridle/web/knowledgepage"
)

type knowledgeArea struct {
	Knowledge *knowledge.Service
}

// knowledgeTools declares the area's built-in tools. It runs before the configuration is read.
func (a *App) knowledgeTools(context.Context) []tool.Tool { return knowledge.Tools() }

// openKnowledge wires knowledge and memory.
func (a *App) openKnowledge(context.Context) error {
	a.Knowledge = knowledge.New(a.Pool, a.Config, a.Journal, a.Engine.Models, a.Log)
	a.Engine.Gather = a.Knowledge.Gather
	for _, t := range knowledge.Tools() {
		a.Gate.Builtins[t.Name] = a.Knowledge
	}
	a.onceResumed(a.Knowledge.Maintain)

	api.Knowledge(a.Site, a.Knowledge)
	api.Memory(a.Site, a.Knowledge)
	knowledgepage.Mount(a.Site, a.Knowledge, a.TaskPages)
	knowledgepage.Collections().Mount(a.Site, a.Admin)
	return nil
}
