// Package task holds the use cases of a task's requester. Each authorizes, and then commits once.
package task

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"strings"

	"github.com/go-json-experiment/json"

	"bridle/db"
	"bridle/internal/config"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// Limits on what a requester sends.
const (
	MaxText     = 256 << 10
	maxMetadata = 64 << 10
	maxKey      = 255
)

// A Service holds the use cases.
type Service struct {
	Queries *db.Queries
	Journal *journal.Journal
	Config  *config.Store
	Hub     *live.Hub

	rates rates
}

// A Submission is a new task.
type Submission struct {
	Text string
	// Agent defaults to main.
	Agent    string
	Metadata identity.Fields
	// Key makes the submission safe to repeat: the same requester and key give the same task.
	Key    string
	Origin string
	// With holds whatever else must commit with the task's first events.
	With []journal.Projection
}

// Submit starts a task.
func (s *Service) Submit(ctx context.Context, by identity.Person, sub Submission) (journal.TaskView, error) {
	text, err := checkText(sub.Text)
	if err != nil {
		return journal.TaskView{}, err
	}
	metadata, err := json.Marshal(sub.Metadata, json.Deterministic(true))
	if err != nil || len(metadata) > maxMetadata {
		return journal.TaskView{}, fault.Invalid("Metadata is a JSON object of at most %d KiB.", maxMetadata>>10)
	}
	if sub.Key != value.Clean(sub.Key, maxKey) {
		return journal.TaskView{}, fault.Invalid("An idempotency key is a text of at most %d bytes.", maxKey)
	}
	log, err := s.Journal.Begin(ctx, by)
	if err != nil {
		return journal.TaskView{}, err
	}
	now := log.Facts.Live
	role, err := usable(now, cmp.Or(sub.Agent, spec.Main), by)
	if err != nil {
		return journal.TaskView{}, err
	}

	if err := s.rates.take(by.Tenant, cmp.Or(now.Document.Tenant(by.Tenant).SubmissionsPerMinute, spec.DefaultSubmissions)); err != nil {
		return journal.TaskView{}, err
	}

	log.Add(run.Submit(run.Submitted{Requester: by, Metadata: sub.Metadata, Origin: sub.Origin}, run.Started{Agent: role.Name, Brief: text, Revision: now.Revision})...)
	claim := db.SubmissionInsertParams{Requester: by.Key(), Key: sub.Key, Task: log.Task.ID}
	if sub.Key != "" {
		digest := sha256.Sum256(value.Encode(value.Array{role.Name, text, string(metadata)}))
		claim.Digest = digest[:]
		sub.With = append(sub.With, func(ctx context.Context, c *journal.Commit) error { return c.Queries.SubmissionInsert(ctx, claim) })
	}
	if _, err = s.Journal.Append(ctx, log, sub.With...); postgres.Violates(err, "submissions_pkey") {
		return s.submittedBefore(ctx, claim)
	}
	return journal.ViewOf(log.Task), err
}

func (s *Service) submittedBefore(ctx context.Context, claim db.SubmissionInsertParams) (journal.TaskView, error) {
	first, err := s.Queries.SubmissionGet(ctx, db.SubmissionGetParams{Requester: claim.Requester, Key: claim.Key})
	if err != nil {
		return journal.TaskView{}, err
	}
	if !bytes.Equal(first.Digest, claim.Digest) {
		return journal.TaskView{}, fault.Invalid("This idempotency key was used for a different task.")
	}
	return s.Journal.View(ctx, first.Task)
}

func checkText(text string) (string, error) {
	if len(text) > MaxText {
		return "", fault.Refuse(fault.ErrTooLarge, "The text is longer than %d KiB.", MaxText>>10)
	}
	// Browsers send a text area's line ends as CRLF.
	if text = strings.TrimSpace(strings.ReplaceAll(value.Valid(text), "\r\n", "\n")); text == "" {
		return "", fault.Invalid("Write what you want done.")
	}
	return text, nil
}

func usable(config *spec.Config, agent string, by identity.Person) (*spec.Role, error) {
	role := config.Role(agent)
	if role == nil || !role.Serves(by.Tenant) {
		return nil, fault.Invalid("There is no agent named %.80q.", agent)
	}
	if !by.Meets(role.Roles) {
		return nil, fault.Forbidden("The agent %s needs the role %s.", agent, strings.Join(role.Roles, " or "))
	}
	return role, nil
}

// An Agent is one that a person can give a task to.
type Agent struct {
	Name        string `json:"name"`
	Description string `json:"description"`
}

// Agents lists the agents that the person may use, main first.
func (s *Service) Agents(ctx context.Context, by identity.Person) (agents []Agent, err error) {
	now, err := s.Config.Live(ctx)
	if err != nil {
		return nil, err
	}
	for _, role := range now.Roles {
		if role.Serves(by.Tenant) && by.Meets(role.Roles) {
			agents = append(agents, Agent{role.Name, role.Description})
		}
	}
	return agents, nil
}
