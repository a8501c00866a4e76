package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"bridle/internal/client"
	"bridle/internal/erasure"
	"bridle/internal/plan"
	"bridle/internal/trace"
	"bridle/internal/trace/explain"
)

type traceCommand struct {
	remote
	ID     string `arg:"" help:"The task's id."`
	Export bool   `help:"Print the whole trace as one JSON file, with every event and model request." env:"-"`
}

func (c *traceCommand) Run(ctx context.Context, api client.Client) error {
	route := "GET /tasks/" + url.PathEscape(c.ID) + "/trace"
	if c.Export {
		file, err := api.Open(ctx, route+"/export", "", nil)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(os.Stdout, file)
		return err
	}
	t, err := client.Call[trace.Explanation](ctx, api, route, nil)
	if err != nil {
		return err
	}
	for _, row := range t.Timeline {
		fmt.Println(printable(traceLine(row)))
	}
	if verdict := t.Triage[len(t.Triage)-1].Verdict; verdict.Boundary != "" {
		fmt.Println(printable(fmt.Sprintf("\nIt went wrong at the %s boundary. %s", explain.BoundaryWords(verdict.Boundary), verdict.Text)))
	}
	return nil
}

func traceLine(row *explain.Row) string {
	var notes []string
	if took := row.Took().Round(time.Millisecond); took > 0 {
		notes = append(notes, took.String())
	}
	if row.Usage.Tokens() > 0 {
		notes = append(notes, explain.Tokens(row.Usage))
	}
	if row.Usage.Cost > 0 {
		notes = append(notes, explain.Cost(row.Usage.Cost))
	}
	if row.CacheBreak != "" {
		notes = append(notes, "cache lost: "+row.CacheBreak)
	}
	if row.Boundary != "" {
		notes = append(notes, "fault: "+explain.BoundaryWords(row.Boundary))
	}
	line := fmt.Sprintf("%s  %-10s  %s%s", row.At.Local().Format(time.DateTime), row.Phase, strings.Repeat("  ", row.Depth), row.Title)
	if notes != nil {
		line += " (" + strings.Join(notes, ", ") + ")"
	}
	if row.Detail != "" {
		line += ": " + row.Detail
	}
	return line
}

type eraseCommand struct {
	remote
	Task   string `help:"A task's id." xor:"what" required:"" env:"-" placeholder:"ID"`
	Person string `help:"An email, a user's id, or the key of a service's customer." xor:"what" required:"" env:"-" placeholder:"WHO"`
	Yes    bool   `help:"Go ahead, which cannot be undone. Without it, only list what would go." env:"-"`
}

func (c *eraseCommand) Run(ctx context.Context, api client.Client) error {
	route, body := "POST /erasures", client.Fields{"person": c.Person}
	if c.Task != "" {
		route, body = "DELETE /tasks/"+url.PathEscape(c.Task), nil
	}
	erased, err := client.Call[erasure.Erased](ctx, api, fmt.Sprint(route, "?dry_run=", !c.Yes), body)
	if err != nil {
		return err
	} else if p := erased.Preview; p != nil {
		fmt.Printf("Of %s, in the tenant %s:\n", printable(p.Person.Name), p.Tenant)
		for i, lines := range [][]string{p.Goes, p.Warnings, p.Stays} {
			for _, line := range lines {
				fmt.Printf("  %-8s %s\n", []string{"goes", "warning", "stays"}[i], printable(line))
			}
		}
		return errors.New("an erasure cannot be undone: add --yes to go ahead")
	}
	fmt.Printf("Erased %s.\n", plan.Count(erased.Tasks, "task"))
	return nil
}
