package spec

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"bridle/internal/tool/jq"
)

// A Trigger turns another system's webhook, posted to /hooks/NAME, into a task.
type Trigger struct {
	Name   string       `json:"name"`
	Verify Verification `json:"verify"`
	// Secret is the bearer token, or the key of the signatures.
	Secret Secret `json:"secret"`
	// As is the email of the user who is the tasks' requester.
	As string `json:"as"`

	// When is jq over the body, as are the next three. A call starts a task only if it is true.
	When string `json:"when,omitempty"`
	// RepeatKey is the same for the calls that are about one thing, and so give one task.
	RepeatKey string `json:"key,omitempty"`
	Title     string `json:"title,omitempty"`
	// Data is what the agent is shown, as outside data, or the playbook's input. It defaults to the whole body.
	Data string `json:"data,omitempty"`

	Agent string `json:"agent,omitempty"`
	// Text says what is to be done.
	Text string `json:"text,omitempty"`
	// Playbook takes the place of Agent and Text.
	Playbook string `json:"playbook,omitempty"`

	// RepeatWithin is how long after its start a finished task still stands for its key. It defaults to 10m.
	RepeatWithin Duration `json:"repeat_within,omitzero"`
	// PerMinute bounds the tasks that start in any minute. It defaults to 20.
	PerMinute int `json:"per_minute,omitzero"`
	// MaxOpen bounds the tasks that are unfinished at once. It defaults to 50.
	MaxOpen  int  `json:"max_open,omitzero"`
	Disabled bool `json:"disabled,omitzero"`
}

// A Verification is how a caller proves who they are.
type Verification string

// The verifications.
const (
	ByBearer           Verification = "bearer"
	ByGitHub           Verification = "github"
	ByStandardWebhooks Verification = "standard_webhooks"
	ByPagerDuty        Verification = "pagerduty"
	ByStripe           Verification = "stripe"
	BySentry           Verification = "sentry"
)

// A trigger's defaults, and the most calls that a node takes for one in a second.
const (
	DefaultRepeatWithin = 10 * time.Minute
	DefaultPerMinute    = 20
	DefaultMaxOpen      = 50
	HooksPerSecond      = 100
)

// Key implements item.
func (t *Trigger) Key() string { return t.Name }

// Request is the text of the trigger's tasks. A playbook needs none.
func (t *Trigger) Request() string {
	if text := strings.TrimSpace(t.Text); text != "" || t.Playbook != "" {
		return text
	}
	return "Look into what the trigger has sent."
}

func (t *Trigger) secrets(visit secretVisitor) { t.Secret = visit("secret", "", t.Secret) } // it is never sent anywhere

func (t *Trigger) check(c checker) {
	c.name(t.Name)
	c.need(slices.Contains([]Verification{ByBearer, ByGitHub, ByStandardWebhooks, ByPagerDuty, ByStripe, BySentry}, t.Verify),
		"verify", "give bearer, github, standard_webhooks, pagerduty, stripe or sentry: no trigger is open to all")
	c.need(t.Secret.given(), "secret", "give the token or the signing secret that the caller has")
	if t.Verify == ByStandardWebhooks && t.Secret.isValue() {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(string(t.Secret), SigningPrefix))
		c.need(err == nil && len(key) > 0, "secret", "give %s and then the key in base64", SigningPrefix)
	}
	c.need(strings.Contains(t.As, "@"), "as", "give the email of the user in whose name the tasks run")
	for _, expression := range [][2]string{{"when", t.When}, {"key", t.RepeatKey}, {"title", t.Title}, {"data", t.Data}} {
		_, err := jq.Compile(cmp.Or(expression[1], "."))
		c.need(err == nil, expression[0], "this is not jq: %v", err)
	}
	checkStart(c, t.Playbook, t.Agent, t.Request())
	c.need(t.PerMinute >= 0 && t.PerMinute <= 60*HooksPerSecond, "per_minute", "give a number from 1 to %d", 60*HooksPerSecond)
	c.need(t.MaxOpen >= 0, "max_open", "a limit cannot be negative")
}

func (t *Trigger) links() []link {
	return []link{one("agent", "agents", &t.Agent), one("playbook", "playbooks", &t.Playbook), one("as", People, &t.As)}
}
