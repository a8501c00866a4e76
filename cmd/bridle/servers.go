package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"bridle/internal/admin"
	"bridle/internal/client"
	"bridle/internal/mcpconfig"
	"bridle/internal/plan"
)

type importServersCommand struct {
	remote
	File    string   `arg:"" help:"The settings; - is standard input."`
	Var     []string `help:"A value for a variable. The environment is never used." placeholder:"NAME=VALUE" sep:"none"`
	DryRun  bool     `help:"Only show what the file holds. This needs no server."`
	Replace bool     `help:"Replace the servers whose names are taken."`
	JSON    bool     `help:"Print JSON. A dry run's has the values of secrets in it."`
}

func (c *importServersCommand) Run(ctx context.Context) error {
	values := mcpconfig.Values{}
	for _, pair := range c.Var {
		name, content, ok := strings.Cut(pair, "=")
		if !ok {
			return errors.New("give each --var as NAME=VALUE")
		}
		values[strings.TrimPrefix(name, "env:")] = content
	}
	file, err := readFile(c.File)
	if err != nil {
		return err
	}
	settings, err := mcpconfig.Parse(file)
	if unreadable, ok := errors.AsType[*mcpconfig.Error](err); ok && c.JSON {
		return cmp.Or[error](printJSON(unreadable), exitStatus(1))
	} else if err != nil {
		return fmt.Errorf("%s, %w", c.File, err)
	}
	if c.DryRun {
		return c.show(settings, values)
	}
	return c.send(ctx, settings.Text, values)
}

func (c *importServersCommand) show(settings mcpconfig.Settings, values mcpconfig.Values) error {
	for _, entry := range settings.Entries {
		if server := entry.Server(values); entry.Rejected != "" {
			fmt.Fprintf(os.Stderr, "%q is rejected: %s\n", entry.Name, entry.Rejected)
		} else if !c.JSON {
			fmt.Printf("%s (%s): %q\n", server.Name, entry.Written.Transport, server.Address())
			if server.Idle() != "" {
				fmt.Printf("  %s\n", strings.Replace(server.Idle(), "its server", "it", 1))
			}
		}
	}
	if c.JSON {
		return printJSON(settings.Report(values))
	} else if len(settings.Entries) == 0 {
		return fmt.Errorf("%s has no servers in it", c.File)
	}
	return nil
}

func (c *importServersCommand) send(ctx context.Context, text string, values mcpconfig.Values) error {
	api, err := c.ProvideClient()
	if err != nil {
		return err
	}
	result, err := client.Call[admin.ServersImported](ctx, api, "POST /servers/import", client.Fields{"text": text, "variables": values, "replace": c.Replace})
	if err != nil {
		return err
	} else if c.JSON {
		return printJSON(result)
	}
	for _, item := range result.Items {
		switch {
		case item.Rejected != "" && item.Taken && !c.Replace:
			fmt.Printf("%q was not imported: %s. To replace that one, add --replace.\n", item.Pasted, item.Rejected)
		case item.Rejected != "":
			fmt.Printf("%q was not imported: %s\n", item.Pasted, item.Rejected)
		case item.State == admin.Disabled:
			fmt.Printf("%s is disabled\n", item.Name)
		case item.State == admin.NeedsValues:
			fmt.Printf("%s waits for %s, which its page asks for\n", item.Name, strings.Join(item.Needs, ", "))
		case item.Error != "":
			fmt.Printf("%s cannot be reached, and will be tried again: %s\n", item.Name, item.Error)
		default:
			fmt.Printf("%s has %s, each a write until you say otherwise under Admin, Tools\n", item.Name, plan.Count(item.Tools, "tool"))
		}
	}
	return nil
}
