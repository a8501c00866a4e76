// Package triggerpage serves the triggers: their forms, their latest calls, and a preview of their expressions.
package triggerpage

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/a-h/templ"
	"github.com/labstack/echo/v4"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/trigger"
	"bridle/web/adminpage"
	"bridle/web/site"
	"bridle/web/ui"
)

// Section is the section of triggers. Their addresses start with siteURL.
func Section(triggers *trigger.Service, siteURL string) adminpage.Section {
	return adminpage.Section{
		Name: "triggers", Title: "Triggers", Noun: "trigger", About: "Tasks that another system starts by a webhook, and that are approved like any other.",
		Fields: fields, Actions: presetLinks(),
		Preset: func(name string) *spec.Document {
			for _, preset := range trigger.Presets() {
				if preset.Name == name {
					return &spec.Document{Triggers: []spec.Trigger{preset.Trigger}}
				}
			}
			return nil
		},
		List: func(ctx context.Context, by identity.Person, now *spec.Config, _ url.Values) (_ templ.Component, err error) {
			statuses := make([]trigger.Status, len(now.Document.Triggers))
			for i, t := range now.Document.Triggers {
				if statuses[i], err = triggers.Status(ctx, by, t.Name); err != nil {
					return nil, err
				}
			}
			return list(now.Document.Triggers, statuses), nil
		},
		Detail: func(ctx context.Context, by identity.Person, now *spec.Config, name string) (templ.Component, error) {
			t, _ := spec.Find(now.Document.Triggers, name)
			status, err := triggers.Status(ctx, by, name)
			return detail(t, siteURL+"/hooks/"+name, status), err
		},
		Posts: map[string]site.Handler{"/preview": func(c echo.Context, by identity.Person) error {
			ctx, name := c.Request().Context(), c.FormValue("key")
			status, err := triggers.Status(ctx, by, name)
			if err != nil && !errors.Is(err, fault.ErrNotFound) { // a new one has had no calls
				return err
			}
			calls := slices.DeleteFunc(status.Calls, func(call trigger.Call) bool { return !call.HasBody })
			if len(calls) == 0 {
				return site.Fragment(c, http.StatusOK, noPreview())
			}
			chosen := calls[max(0, slices.IndexFunc(calls, func(call trigger.Call) bool { return call.ID.String() == c.FormValue("call") }))]
			draft := &spec.Trigger{When: c.FormValue("when"), RepeatKey: c.FormValue("repeat_key"), Title: c.FormValue("title"), Data: c.FormValue("data"), Playbook: c.FormValue("playbook")}
			result, err := triggers.Preview(ctx, by, name, chosen.ID, draft)
			if err != nil {
				return err
			}
			return site.Fragment(c, http.StatusOK, preview(calls, chosen, result))
		}},
	}
}

var verifications = []ui.Option{
	{Value: string(spec.ByBearer), Label: "Bearer token"}, {Value: string(spec.ByGitHub), Label: "GitHub's signature"},
	{Value: string(spec.ByPagerDuty), Label: "PagerDuty's signature"}, {Value: string(spec.BySentry), Label: "Sentry's signature"},
	{Value: string(spec.ByStripe), Label: "Stripe's signature"}, {Value: string(spec.ByStandardWebhooks), Label: "Standard Webhooks"},
}

func fields(now *spec.Config) []adminpage.Field {
	field := adminpage.NewField
	key := field(adminpage.Line, "repeat_key", "Key", "Calls with the same key give one task. Empty means a task for each call.").Monospaced()
	key.Key = "key"
	return append([]adminpage.Field{
		field(adminpage.Line, "name", "Name", "It ends the address: /hooks/NAME.").Like("alerts").Needed(),
		field(adminpage.Line, "verify", "Verify by", "").Among(verifications...).Starting(string(spec.ByBearer)),
		field(adminpage.Secret, "secret", "Secret", "The token or the signing secret that the caller has. To make one: openssl rand -hex 32"),
		field(adminpage.Prose, "text", "Task", "What is to be done about a call. Leave it empty to run a playbook."),
		field(adminpage.Line, "agent", "Agent", "").Among(adminpage.AgentOptions(now)...),
		field(adminpage.Line, "playbook", "Playbook", "In place of a task and an agent.").Among(adminpage.OptionsOf(now, "playbooks", "None")...),
		field(adminpage.Line, "as", "Requester", "The email of the user whose roles the tasks have.").Needed(),
		field(adminpage.Line, "when", "When", "This and the next three fields are jq expressions over the webhook's body. Leave it empty to start a task for every call.").Monospaced(),
		key,
		field(adminpage.Line, "title", "Title", "").Monospaced(),
		field(adminpage.Prose, "data", "Data", "What the agent is shown, marked as data and not as instructions. For a playbook, its input. Empty means the whole body.").
			Monospaced().Above(adminpage.Live("/admin/triggers/preview")),
		field(adminpage.Flag, "disabled", "Paused", "Calls are verified and listed, and start nothing."),
	}, adminpage.Grouped("Repeats and storms",
		field(adminpage.Line, "repeat_within", "Repeat within", "For this long after a task starts, a call with the same key starts no new one, even if the task has finished.").Like(spec.Duration(spec.DefaultRepeatWithin).String()),
		field(adminpage.Number, "per_minute", "Most tasks a minute", "").Like(strconv.Itoa(spec.DefaultPerMinute)),
		field(adminpage.Number, "max_open", "Most unfinished tasks", "").Like(strconv.Itoa(spec.DefaultMaxOpen)),
	)...)
}
