// Package doctor checks all that a task depends on.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/internal/admin/attention"
	"bridle/internal/admin/tryout"
	"bridle/internal/identity"
	"bridle/internal/plan"
	"bridle/internal/spec"
)

// A Service holds the use cases.
type Service struct {
	Admin     *admin.Service
	Tryout    *tryout.Service
	Queries   *db.Queries
	Attention *attention.Service
	// KeyFile is where the secret key is kept, or empty if the environment gives it.
	KeyFile string
	// NoSandbox is why there is no sandbox, if there is none.
	NoSandbox string
}

// A Finding is the result of one check.
type Finding struct {
	Subject string `json:"subject"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail" doc:"What was found and, for a fault, what to do."`
}

// Examine runs the checks, and adds whatever else needs attention. It asks each agent's model for a plan and a call, and each server for its tools.
func (s *Service) Examine(ctx context.Context, by identity.Person) ([]Finding, error) {
	now, err := s.Admin.Live(ctx, by)
	if err != nil {
		return nil, err
	}
	server, err := s.Queries.DatabaseDescribe(ctx)
	if err != nil {
		return nil, err
	}
	findings := []Finding{
		{"database", true, "PostgreSQL " + server.Version},
		{"secret key", true, "It opens the stored secrets."},
		{"sandbox", s.NoSandbox == "", cmp.Or(s.NoSandbox, "Commands run in bubblewrap.")},
	}
	if !server.Durable {
		findings[0] = Finding{"database", false, "A power cut can lose commits, and a write could then be made twice. Turn fsync and synchronous_commit on."}
	}
	if s.KeyFile != "" {
		findings[1].Detail += " Keep a copy of " + s.KeyFile + " apart from your backups."
	}

	models, servers := modelsInUse(now), now.Document.Servers
	remote := make([]Finding, len(models)+len(servers))
	var group sync.WaitGroup
	for i, name := range models {
		group.Go(func() { remote[i] = s.model(ctx, by, name) })
	}
	for i, server := range servers {
		group.Go(func() { remote[len(models)+i] = s.server(ctx, by, server.Name) })
	}
	group.Wait()
	items, err := s.Attention.List(ctx, by)
	for _, item := range items {
		if item.Of == nil || item.Of.Section != "servers" { // each server has a finding of its own
			remote = append(remote, Finding{item.Subject, false, item.Detail})
		}
	}
	return append(findings, remote...), err
}

func modelsInUse(now *spec.Config) (names []string) {
	for _, agent := range now.Agents {
		m, _ := now.Document.Model(agent.Model)
		if name := cmp.Or(m.Name, spec.DefaultModel); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

func (s *Service) model(ctx context.Context, by identity.Person, name string) Finding {
	subject := "model " + name
	checks, err := s.Tryout.TestModel(ctx, by, name)
	if err != nil {
		return Finding{subject, false, err.Error() + " Add it under Admin, Models."}
	}
	for _, check := range checks {
		if !check.Passed && !check.Optional {
			return Finding{subject, false, fmt.Sprintf("%s: %s. Check its address, key and model under Admin, Models.", check.Name, strings.TrimSuffix(check.Detail, "."))}
		}
	}
	return Finding{subject, true, "It plans and calls tools."}
}

func (s *Service) server(ctx context.Context, by identity.Person, name string) Finding {
	subject := "server " + name
	status, err := s.Admin.CheckServer(ctx, by, name)
	switch {
	case err != nil:
		return Finding{subject, false, err.Error()}
	case status.State == admin.Disabled:
		return Finding{subject, true, "It is disabled."}
	case status.State != admin.Connected:
		return Finding{subject, false, fmt.Sprintf("%s. Open it under Admin, Servers.", cmp.Or(status.Error, strings.ReplaceAll(string(status.State), "_", " ")))}
	case status.Changes > 0:
		return Finding{subject, false, "Its definitions have changed. Review them under Admin, Servers."}
	}
	return Finding{subject, true, plan.Count(status.Tools, "tool")}
}
