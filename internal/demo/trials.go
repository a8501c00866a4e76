package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"bridle/internal/run"
	"bridle/internal/scripted"
	"bridle/internal/spec"
	"bridle/internal/task"
	"bridle/internal/value"
)

type trial struct {
	Account  string `json:"account"`
	Company  string `json:"company"`
	DaysLeft int    `json:"days_left"`
	Payment  string `json:"payment"`
}

type trialList struct {
	Items []trial `json:"items"`
}

// newTrials has 1,000 trial accounts, of which 400 have run out. One of those has paid, for an approver to find.
// Its writes change nothing, so the job can be tried again.
func newTrials(verify server.ToolHandlerMiddleware) *server.MCPServer {
	var all trialList
	for i := range 1000 {
		all.Items = append(all.Items, trial{fmt.Sprint("acc_", 5000+i), fmt.Sprint("Sample customer ", i+1), max(0, i%25-9), "none"})
	}
	all.Items[302].Payment = "received yesterday"
	s, account := server.NewMCPServer("trials", "1", server.WithToolHandlerMiddleware(verify)), mcp.WithString("account", mcp.Required())
	s.AddTool(mcp.NewTool("list", mcp.WithDescription("List every trial account."), mcp.WithReadOnlyHintAnnotation(true), mcp.WithOutputSchema[trialList]()),
		func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultJSON(all)
		})
	done := always("Done.")
	s.AddTool(mcp.NewTool("suspend", mcp.WithDescription("Suspend an account."), account, mcp.WithString("reason", mcp.Required())), done)
	s.AddTool(mcp.NewTool("remind", mcp.WithDescription("Tell an account's owner that the trial ends soon."), account), done)
	return s
}

const suspendExpired = `const expired = tools.trials_list({}).items.filter(t => t.days_left === 0);
for (const t of expired) tools.trials_suspend({account: t.account, reason: "The trial ended"});
return {expired: expired.length, suspended: commit().filter(r => r.ok).length};`

var trialPlays = []play{{
	Agent: "operations", Suggestion: "Suspend every trial that has run out", Role: "the operations agent of a billing company",
	Asked: regexp.MustCompile(`(?i)suspend .*trial`),
	Turn: func(r scripted.Request) scripted.Reply {
		if failed(r) {
			return giveUp(r)
		} else if len(r.Called) == 0 {
			return scripted.Use(spec.RunScript, string(value.Encode(value.Object{"code": suspendExpired})))
		}
		return scripted.Say("I suspended %s of the %s trials that have run out.", r.Result(spec.RunScript, "returned.suspended"), r.Result(spec.RunScript, "returned.expired"))
	},
}}

const samplePlaybook = "remind_trials"

// KeepPlaybook has the sample approver run the sample playbook and keep its approval. The app must have started.
func (d *Demo) KeepPlaybook(ctx context.Context) error {
	if d.loadedBefore { // someone may have changed it since, and its approval is then theirs to give
		return nil
	}
	approver := d.people[1]
	started, err := d.app.Tasks.Submit(ctx, approver, task.Submission{Playbook: samplePlaybook, Origin: "web"})
	if err == nil {
		started, err = d.app.Tasks.Get(ctx, approver, started.ID, time.Minute, nil)
	}
	if err != nil || len(started.Approvals) == 0 {
		return cmp.Or(err, errors.New("the sample playbook did not ask for approval"))
	}
	asked, terms := started.Approvals[0], &run.Keep{For: spec.Duration(30 * 24 * time.Hour), Anyone: true}
	_, err = d.app.Inbox.Decide(ctx, approver, asked.ID, run.Decision{Verdict: run.Approve, Digest: asked.Digest, Keep: terms})
	return err
}
