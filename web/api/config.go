package api

import (
	"context"
	"fmt"

	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/view"
	"bridle/web/site"
)

type fileInput struct {
	admin.Options
	RawBody []byte `contentType:"application/yaml"`
}

// A RefInput is the input of a call on one item of the configuration.
type RefInput struct {
	Section string `path:"section" example:"agents"`
	Name    string `path:"name"`
}

func (in RefInput) ref() spec.Ref {
	return spec.Ref{Section: in.Section, Key: in.Name}
}

type removeInput struct {
	RefInput
	admin.Options
}

type renameInput struct {
	RefInput
	admin.Options
	Body struct {
		To string `json:"to"`
	}
}

// A Tool is one that agents can be given.
type Tool struct {
	Name        string      `json:"name"`
	Source      string      `json:"source" doc:"SERVER/TOOL"`
	Description string      `json:"description"`
	Effect      tool.Effect `json:"effect" enum:"read,local,write"`
	Outbound    bool        `json:"outbound"`
	Usable      bool        `json:"usable"`
	Problem     string      `json:"problem,omitempty" doc:"Why it is not usable."`
}

// Config mounts the calls of an operator.
func Config(s *site.Site, operator *admin.Service) {
	site.Operation(s, "PUT /config", "Apply configuration, as YAML or JSON",
		func(ctx context.Context, by identity.Person, in *fileInput) (admin.Applied, error) {
			return operator.ApplyFile(ctx, by, in.RawBody, in.Options)
		})
	site.RawOperation(s, "GET /config", "Export the configuration, without its secrets",
		func(ctx context.Context, by identity.Person, _ *struct{}) (site.Raw, error) {
			file, revision, err := operator.Export(ctx, by)
			return site.Raw{Type: "application/yaml", Body: file, Version: fmt.Sprint(revision)}, err
		})
	site.Operation(s, "DELETE /config/{section}/{name}", "Remove one item from the configuration",
		func(ctx context.Context, by identity.Person, in *removeInput) (admin.Applied, error) {
			return operator.Submit(ctx, by, spec.Change{Remove: []spec.Ref{in.ref()}}, in.Options)
		})
	site.Operation(s, "POST /config/{section}/{name}/rename", "Rename an item, and all that refers to it",
		func(ctx context.Context, by identity.Person, in *renameInput) (admin.Applied, error) {
			return operator.Submit(ctx, by, spec.Change{Rename: []spec.Rename{{Ref: in.ref(), To: in.Body.To}}}, in.Options)
		})
	site.Operation(s, "GET /config/{section}/{name}/uses", "List what uses an item",
		func(ctx context.Context, by identity.Person, in *RefInput) (admin.Uses, error) {
			return operator.Uses(ctx, by, in.ref())
		})
	site.Operation(s, "GET /servers", "List the servers, with their health on this node", onePage(noInput(operator.ServerStatuses)))
	site.Operation(s, "GET /tools", "List the tools",
		func(ctx context.Context, by identity.Person, _ *struct{}) (page view.Page[Tool], err error) {
			now, err := operator.Live(ctx, by)
			if err != nil {
				return page, err
			}
			for _, t := range now.Tools {
				page.Items = append(page.Items, Tool{t.Name, t.SourceName(), t.Description, t.Effect, t.Outbound, t.Usable(), t.Problem})
			}
			return page, nil
		})
}
