package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/go-json-experiment/json"

	"bridle/internal/admin"
	"bridle/internal/client"
	"bridle/internal/plan"
	"bridle/internal/schedule"
	"bridle/internal/view"
)

// remote says which server a client command calls.
type remote struct {
	URL   string `help:"The server's address." default:"http://127.0.0.1:8080"`
	Token string `help:"An API token, from the Account page." placeholder:"TOKEN"`
}

// site is what the link to a page starts with.
func (r remote) site() string { return strings.TrimSuffix(r.URL, "/") }

var errNoToken = errors.New("set BRIDLE_TOKEN to an API token, which the site's Account page makes")

// ProvideClient is called by kong for a command whose Run takes a client.
func (r remote) ProvideClient() (client.Client, error) {
	if r.Token == "" {
		return client.Client{}, errNoToken
	}
	return client.Client{URL: r.URL, Token: r.Token}, nil
}

// printJSON prints what a command's --json asks for.
func printJSON(report any) error {
	out := jsontext.NewEncoder(os.Stdout, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(out, report, json.Deterministic(true))
}

// readFile takes "-" for standard input.
func readFile(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(os.Stdin)
	}
	return os.ReadFile(path) //nolint:gosec // the caller's own choice
}

type applyCommand struct {
	remote
	Files  []string `arg:"" name:"file" help:"YAML or JSON; - is standard input. Each file applies wholly or not at all."`
	DryRun bool     `help:"Print what each file would change, and who would lose or gain what. Change nothing."`
	From   int64    `help:"The revision that the files were made from. What others have changed since then stands." placeholder:"REVISION" env:"-"`
}

func (c *applyCommand) Run(ctx context.Context, api client.Client) error {
	for _, path := range c.Files {
		file, err := readFile(path)
		if err != nil {
			return err
		}
		reply, err := api.Raw(ctx, fmt.Sprintf("PUT /config?dry_run=%t&from=%d", c.DryRun, c.From), "application/yaml", file)
		if err != nil {
			return fmt.Errorf("%s was not applied:\n%w", path, err)
		}
		var applied admin.Applied
		if err := json.Unmarshal(reply, &applied); err != nil {
			return err
		}
		if c.DryRun {
			fmt.Printf("%s: would change %s of revision %d\n", path, plan.Count(len(applied.Changes), "item"), applied.Revision)
			for _, change := range applied.Changes {
				fmt.Printf("  %s %s\n", change.Kind, printable(change.String()))
			}
		} else {
			fmt.Printf("%s: applied; the configuration is at revision %d\n", path, applied.Revision)
		}
		for _, warning := range applied.Warnings {
			fmt.Printf("  %s\n", printable(warning))
		}
		for _, server := range applied.Servers {
			if server.Error != "" {
				fmt.Printf("  server %s cannot be reached, and will be tried again: %s\n", server.Name, server.Error)
			} else {
				fmt.Printf("  server %s has %s\n", server.Name, plan.Count(server.Tools, "tool"))
			}
		}
	}
	return warnOfSchedules(ctx, api)
}

// warnOfSchedules tells now what would otherwise be found out by a report that never came.
func warnOfSchedules(ctx context.Context, api client.Client) error {
	schedules, err := client.Call[view.Page[schedule.Status]](ctx, api, "GET /schedules", nil)
	for _, status := range schedules.Items {
		if status.Note != "" {
			fmt.Printf("  schedule %s: %s\n", status.Name, printable(status.Note))
		}
	}
	return err
}

type exportCommand struct{ remote }

func (c *exportCommand) Run(ctx context.Context, api client.Client) error {
	file, err := api.Raw(ctx, "GET /config", "", nil)
	if err == nil {
		_, err = os.Stdout.Write(file)
	}
	return err
}
