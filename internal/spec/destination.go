package spec

import (
	"encoding/base64"
	"net/mail"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// A Destination is somewhere that conclusions are sent.
type Destination struct {
	Name string          `json:"name"`
	Kind DestinationKind `json:"kind"`
	// URL is a webhook's address, Slack's incoming webhook, or a mail server as smtp://HOST:PORT.
	// Slack's is a credential, and is stored as one.
	URL Secret `json:"url"`

	// Secret signs a webhook. Without it one is derived from the installation's key.
	Secret  Secret            `json:"secret,omitempty"`
	Headers map[string]Secret `json:"headers,omitempty"`

	From string `json:"from,omitempty"`
	// To holds addresses, ToRequester and ToApprovers.
	To       []string `json:"to,omitempty"`
	Username string   `json:"username,omitempty"`
	Password Secret   `json:"password,omitempty"`
	// OAuth signs in to the mail server by XOAUTH2, in place of a password.
	OAuth *MailOAuth `json:"oauth,omitzero"`
	// Plaintext lets mail go to another machine without TLS.
	Plaintext bool `json:"plaintext,omitzero"`

	// Unmasked sends the values of a tenant's masked fields too.
	Unmasked bool `json:"unmasked,omitzero"`

	// Events defaults to TaskConcluded alone.
	Events []Topic `json:"events,omitempty"`
	// Agents holds names or patterns, in addition to the agents that name the destination themselves.
	Agents []string `json:"agents,omitempty"`
	// Tenants and Outcomes, when set, narrow what is sent.
	Tenants  []string `json:"tenants,omitempty"`
	Outcomes []string `json:"outcomes,omitempty"`
}

// MailOAuth says how to get the tokens that a mail server takes.
type MailOAuth struct {
	TokenURL     string `json:"token_url"`
	ClientID     string `json:"client_id"`
	ClientSecret Secret `json:"client_secret"`
	Scope        string `json:"scope,omitempty"`
	// RefreshToken makes the tokens a user's. Without it they are the client's own.
	RefreshToken Secret `json:"refresh_token,omitempty"`
}

// A DestinationKind is a way of sending.
type DestinationKind string

// The kinds of destination.
const (
	Webhook DestinationKind = "webhook"
	Email   DestinationKind = "email"
	Slack   DestinationKind = "slack"
)

// A Topic is something that a destination can be told.
type Topic string

// The topics.
const (
	TaskConcluded Topic = "task.concluded"
	TaskWaiting   Topic = "task.waiting"
	// TaskCorrected follows a conclusion once a person has settled a write whose outcome it gave as unknown.
	TaskCorrected Topic = "task.corrected"
)

// The recipients that depend on the task.
const (
	ToRequester = "requester"
	ToApprovers = "approvers"
)

// SigningPrefix starts a signing secret, as Standard Webhooks writes one.
const SigningPrefix = "whsec_"

// Outcomes names the ways in which a run can end.
var Outcomes = []string{"completed", "declined", "handed_over", "rejected", "expired", "cancelled", "over_budget", "failed"}

// Key implements item.
func (d *Destination) Key() string { return d.Name }

// Follows reports whether the destination is told of the agent's work.
func (d *Destination) Follows(agent *CompiledAgent) bool {
	return agent != nil && (slices.Contains(agent.DeliverTo, d.Name) || matches(d.Agents, agent.Name))
}

// Takes reports whether the destination's filters let a message through. Only a conclusion has an outcome.
func (d *Destination) Takes(topic Topic, tenant, outcome string) bool {
	allows := func(list []string, name string) bool { return len(list) == 0 || slices.Contains(list, name) }
	if topic == TaskCorrected { // it goes wherever the conclusion went
		topic = TaskConcluded
	}
	wanted := slices.Contains(d.Events, topic) || len(d.Events) == 0 && topic == TaskConcluded
	return wanted && allows(d.Tenants, tenant) && (topic != TaskConcluded || allows(d.Outcomes, outcome))
}

func (d *Destination) secrets(visit secretVisitor) {
	if d.Kind == Slack {
		d.URL = visit("url", "", d.URL)
	}
	d.Secret = visit("secret", "", d.Secret) // it is never sent anywhere
	d.Password = visit("password", string(d.URL), d.Password)
	if d.OAuth != nil {
		sentTo := d.OAuth.TokenURL + " " + string(d.URL) // the mail server gets what they buy
		d.OAuth.ClientSecret = visit("oauth/client_secret", sentTo, d.OAuth.ClientSecret)
		d.OAuth.RefreshToken = visit("oauth/refresh_token", sentTo, d.OAuth.RefreshToken)
	}
	visitAll("headers", string(d.URL), d.Headers, visit)
}

func (d *Destination) check(c checker) {
	c.name(d.Name)
	switch d.Kind {
	case Webhook:
		d.checkWebhook(c)
	case Slack:
		if d.URL != Stored {
			c.webAddress("url", string(d.URL))
		}
	case Email:
		d.checkEmail(c)
	default:
		c.fail("kind", "give webhook, email or slack")
		return
	}
	c.need(d.Kind == Webhook || !d.Secret.given() && len(d.Headers) == 0, "kind", "only a webhook takes secret and headers")
	c.need(d.Kind == Email || d.From+d.Username == "" && !d.Password.given() && len(d.To) == 0 && d.OAuth == nil, "kind", "only email takes from, to, username, password and oauth")
	for _, topic := range d.Events {
		c.need(topic == TaskConcluded || topic == TaskWaiting, "events", "%q is not %s or %s", topic, TaskConcluded, TaskWaiting)
	}
	for _, outcome := range d.Outcomes {
		c.need(slices.Contains(Outcomes, outcome), "outcomes", "%q is not one of %s", outcome, strings.Join(Outcomes, ", "))
	}
	for _, pattern := range d.Agents {
		_, err := path.Match(pattern, "")
		c.need(err == nil, "agents", "%q is not a name or a pattern", pattern)
		c.need(strings.ContainsAny(pattern, "*?[") || c.config.Agent(pattern) != nil, "agents", "there is no agent named %q", pattern)
	}
}

func (d *Destination) checkWebhook(c checker) {
	c.webAddress("url", string(d.URL))
	if d.Secret.isValue() {
		key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(string(d.Secret), SigningPrefix))
		c.need(err == nil && len(key) >= 24, "secret", "give %s and then 24 or more bytes in base64, or leave it out to have one made", SigningPrefix)
	}
	for name, content := range d.Headers {
		c.need(httpguts.ValidHeaderFieldName(name) && httpguts.ValidHeaderFieldValue(string(content)), "headers", "%q cannot be sent as a header", name)
	}
}

func (d *Destination) checkEmail(c checker) {
	server, err := url.Parse(string(d.URL))
	c.need(err == nil && (server.Scheme == "smtp" || server.Scheme == "smtps") && server.Hostname() != "" && server.User == nil,
		"url", "give the mail server as smtp://HOST:587 or smtps://HOST:465, with no user or password in it")
	_, err = mail.ParseAddress(d.From)
	c.need(err == nil, "from", "give the sender's address")
	c.need(len(d.To) > 0, "to", "give addresses, %s or %s", ToRequester, ToApprovers)
	for _, to := range d.To {
		_, err := mail.ParseAddress(to)
		c.need(err == nil || to == ToRequester || to == ToApprovers, "to", "%q is not an address, %s or %s", to, ToRequester, ToApprovers)
	}
	c.need(!slices.Contains(d.To, ToApprovers) || slices.Contains(d.Events, TaskWaiting), "events", "add %s, which is all that %s are sent", TaskWaiting, ToApprovers)
	if d.OAuth != nil {
		c.webAddress("oauth/token_url", d.OAuth.TokenURL)
		c.need(d.OAuth.ClientID != "", "oauth/client_id", "give the id of the application that may send mail")
		c.need(d.OAuth.ClientSecret.given(), "oauth/client_secret", "give the application's secret")
		c.need(d.Username != "", "username", "give the mailbox to sign in to")
		c.need(!d.Password.given(), "password", "give a password or oauth, not both")
	}
}
