package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/term"

	"bridle/internal/client"
	"bridle/internal/live"
	"bridle/internal/run"
	"bridle/internal/view"
	"bridle/internal/workspace"
	"bridle/internal/yamldoc"
)

type runCommand struct {
	remote
	Agent    string   `help:"The agent to give it to." default:"main"`
	Schedule string   `help:"Start this schedule's task now, in place of a text." placeholder:"NAME"`
	Playbook string   `help:"Run this playbook, in place of a text." placeholder:"NAME"`
	Input    string   `help:"The playbook's input, as JSON or YAML." placeholder:"OBJECT"`
	DryRun   bool     `help:"Make the playbook's reads, and list its writes without sending them."`
	Text     []string `arg:"" optional:"" help:"What should be done."`
}

// Validate implements kong's check of a command line.
func (c *runCommand) Validate() error {
	if given := []string{c.Schedule, c.Playbook, strings.Join(c.Text, " ")}; len(slices.DeleteFunc(given, func(s string) bool { return s == "" })) != 1 {
		return errors.New("give one of the task's text, --playbook and --schedule")
	} else if c.Playbook == "" && (c.Input != "" || c.DryRun) {
		return errors.New("--input and --dry-run go with --playbook")
	}
	return nil
}

func (c *runCommand) submit(ctx context.Context, api client.Client) (view.Task, error) {
	if c.Schedule != "" {
		return client.Call[view.Task](ctx, api, "POST /schedules/"+url.PathEscape(c.Schedule)+"/run", nil)
	}
	if c.Playbook != "" {
		var input jsontext.Value
		if _, err := yamldoc.Decode([]byte(cmp.Or(c.Input, "{}")), &input); err != nil {
			return view.Task{}, fmt.Errorf("--input: %w", err)
		}
		return client.Call[view.Task](ctx, api, "POST /tasks", client.Fields{"playbook": c.Playbook, "input": input, "dry_run": c.DryRun, "time_zone": localZone()})
	}
	return client.Call[view.Task](ctx, api, "POST /tasks", client.Fields{"text": strings.Join(c.Text, " "), "agent": c.Agent, "time_zone": localZone()})
}

// localZone names this machine's zone, which Go itself only calls Local.
func localZone() string {
	link, _ := os.Readlink("/etc/localtime") // without one it is UTC
	_, linked, _ := strings.Cut(link, "zoneinfo/")
	zone := cmp.Or(os.Getenv("TZ"), linked)
	if _, err := time.LoadLocation(zone); err != nil {
		return ""
	}
	return zone
}

// Run prints progress to standard error and the conclusion to standard output. It exits 1 unless the task completed.
func (c *runCommand) Run(ctx context.Context, api client.Client) error {
	task, err := c.submit(ctx, api)
	if err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "Task %s/tasks/%s\n", c.site(), task.ID)
	for shown := map[string]bool{}; task.Status != run.Finished; {
		if task, err = client.Call[view.Task](ctx, api, "GET /tasks/"+task.ID.String()+"?wait=30s", nil); ctx.Err() != nil {
			return errors.New("stopped following the task, which goes on: cancel it on its page")
		} else if err != nil {
			return err
		}
		for _, approval := range task.Approvals {
			if !shown[approval.Digest] {
				shown[approval.Digest] = true
				c.present(ctx, api, approval)
			}
		}
		if task.Status == run.Waiting {
			live.Pause(ctx, 250*time.Millisecond)
		}
	}
	fmt.Println(printable(task.Conclusion))
	if task.Outcome != run.Completed {
		return exitStatus(1)
	}
	return nil
}

// present shows an approval, and at a terminal offers to decide it.
func (c *runCommand) present(ctx context.Context, api client.Client, a view.Approval) {
	text := fmt.Sprintf("\nWaiting for a person (%s of %s): %s\n", a.Kind, a.Agent, a.Summary)
	if a.Card != nil {
		text += a.Card.Text()
	}
	if a.Wire != nil {
		text += fmt.Sprintf("It sends: %s %s\n", a.Tool, a.Wire) + changes(ctx, api, a)
	} else if a.Plan != nil {
		for _, file := range a.Plan.Files {
			text += fmt.Sprintf("  file %s\n", file.Path)
		}
	}
	fmt.Fprintf(os.Stderr, "%sDecide at %s/inbox/%s\n", printable(text), c.site(), a.ID)
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		fmt.Fprintf(os.Stderr, "There is no terminal to ask at, so this waits for someone to decide: on that page, or by POST /api/v1/approvals/%s with the digest %s.\n", a.ID, a.Digest)
		return
	}
	fmt.Fprintf(os.Stderr, "Or type one of %v and any comment, or nothing to wait: ", a.Kind.Verdicts())
	line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // at the end of input it is empty
	if verdict, comment, _ := strings.Cut(strings.TrimSpace(line), " "); verdict != "" {
		if _, err := client.Call[view.Approval](ctx, api, "POST /approvals/"+a.ID, client.Fields{"decision": verdict, "digest": a.Digest, "comment": comment}); err != nil {
			fmt.Fprintln(os.Stderr, err)
			c.present(ctx, api, a)
		}
	}
}

// changes gives the workspace's difference, since the arguments of a push do not show what it sends.
func changes(ctx context.Context, api client.Client, a view.Approval) (text string) {
	changed, err := client.Call[view.Page[workspace.Change]](ctx, api, "GET /tasks/"+a.Task.String()+"/changes", nil)
	if err != nil {
		return fmt.Sprintf("The workspace's changes cannot be shown here: %v\n", err)
	}
	for _, change := range changed.Items {
		text += fmt.Sprintf("In the workspace, %s is %s. %s\n%s", change.Path, change.Status, change.Note, change.Patch)
	}
	return text
}

// printable keeps outside text from sending commands to a terminal, or turning a line around.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
