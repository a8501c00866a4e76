package trace

import (
	"cmp"
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/people"
	"bridle/internal/plan"
	"bridle/internal/postgres"
	"bridle/internal/run"
)

// A Search narrows the list of traces. A task must meet all that is given.
type Search struct {
	Text        string `query:"q" doc:"Whole words, all of which the trace must hold; or a task's id."`
	Writes      bool   `query:"writes" doc:"Only tasks that sent a write, with the words in its arguments."`
	Person      string `query:"person" doc:"The email or id of someone who asked or decided, or part of a requester's name."`
	Agent       string `query:"agent"`
	Tool        string `query:"tool" doc:"A tool that was called."`
	Model       string `query:"model"`
	Skill       string `query:"skill"`
	Outcome     string `query:"outcome" doc:"An outcome of any of the task's requests, or waiting."`
	Boundary    string `query:"boundary" doc:"The boundary that triage names."`
	Latency     string `query:"latency" doc:"A band of the overview: 1s, 5s, 15s, 1m, 5m, 30m or longer."`
	Wait        string `query:"wait" doc:"A band of the overview: 10s, 1m, 10m, 1h, 8h, 1d or longer."`
	MinCost     string `query:"min_cost" doc:"In dollars."`
	From        string `query:"from" doc:"The first day of submission, as 2027-01-31."`
	To          string `query:"to" doc:"The last day."`
	Zone        string `query:"zone" doc:"The time zone of those days, such as Europe/Berlin. The default is UTC."`
	Tenant      string `query:"tenant"`
	Undelivered bool   `query:"undelivered" doc:"Only tasks with a message that did not reach its destination."`
	Cursor      string `query:"cursor" doc:"The next of the page before."`
}

// A Hit is a task that a search found.
type Hit struct {
	Task      uuid.UUID      `json:"task"`
	Title     string         `json:"title"`
	Agent     string         `json:"agent"`
	Tenant    string         `json:"tenant"`
	Requester identity.Ref   `json:"requester"`
	Status    run.Status     `json:"status"`
	Outcome   run.Outcome    `json:"outcome,omitempty"`
	Boundary  fault.Boundary `json:"boundary,omitempty"`
	Tokens    int64          `json:"tokens"`
	Cost      float64        `json:"cost"`
	CreatedAt time.Time      `json:"created_at"`
	Match     *Match         `json:"match,omitzero" doc:"The row that best matches the words."`
}

// A Match is the row of a timeline that a search's words point to.
type Match struct {
	Row        string   `json:"row"`
	Text       string   `json:"text"`
	Intent     string   `json:"intent,omitempty" doc:"For a write, what its step of the plan was for."`
	ApprovedBy []string `json:"approved_by,omitempty" doc:"For a write, who let it out."`
}

// Hits is a page of a search, newest first.
type Hits struct {
	Items []Hit  `json:"items"`
	Next  string `json:"next"`
	// Unindexed is more than zero when the search may have missed recent tasks.
	Unindexed int64 `json:"unindexed,omitzero"`
}

const (
	hitsPerPage  = 25
	longestQuery = 500
	mostExported = 10_000
)

// Search lists the traces that by may read.
func (s *Service) Search(ctx context.Context, by identity.Person, search Search) (page Hits, err error) {
	if page, err = s.search(ctx, by, search, hitsPerPage); err != nil {
		return page, err
	}
	return page, s.auditSearch(ctx, by, "trace.searched", page.Items)
}

// search first indexes what is outstanding, so that it can find the newest tasks.
func (s *Service) search(ctx context.Context, by identity.Person, search Search, most int) (page Hits, err error) {
	if !MayRead(by, by.Tenant) {
		return page, fault.Forbidden("Traces are for admins and auditors, and for those whom an admin has given the role %s.", identity.TraceReader)
	}
	unindexed, err := s.catchUp(ctx, catchUpFor)
	if err != nil {
		return page, err
	}
	query, err := s.query(ctx, by, &search)
	if err != nil {
		return page, err
	}
	page, err = s.find(ctx, query, search, most)
	page.Unindexed = unindexed
	return page, err
}

// auditSearch tells each tenant which of its tasks were shown. The words are left out, as they may be what is later erased.
func (s *Service) auditSearch(ctx context.Context, by identity.Person, action string, hits []Hit) error {
	shown := map[string][]string{}
	for _, hit := range hits {
		shown[hit.Tenant] = append(shown[hit.Tenant], hit.Task.String())
	}
	for tenant, tasks := range shown {
		entry := audit.Entry{Tenant: tenant, By: by.Ref(), Action: action, Subject: plan.Count(len(tasks), "task"), Detail: strings.Join(tasks, " ")}
		if err := s.reads.record(ctx, db.New(s.Pool), entry); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) matching(ctx context.Context, query db.TraceSearchParams) ([]db.TraceSearchRow, error) {
	search := postgres.Search[uuid.UUID, db.TraceSearchRow]{
		Most: int(query.Most),
		List: func(q *db.Queries, from uuid.UUID, among []uuid.UUID) ([]db.TraceSearchRow, error) {
			part := query
			part.First, part.Among = cmp.Or(from, query.First), among
			return q.TraceSearch(ctx, part)
		},
		Holding: func(q *db.Queries) ([]uuid.UUID, error) {
			return q.TraceListHolding(ctx, db.TraceListHoldingParams{Terms: query.Terms, Most: postgres.Rare + 1})
		},
	}
	if len(query.Terms) > 0 {
		search.Edge = func(q *db.Queries) (uuid.UUID, error) {
			return q.TraceEdge(ctx, db.TraceEdgeParams{First: query.First, Before: query.Before, Tenant: query.Tenant, Back: postgres.Recent})
		}
	}
	return search.Run(ctx, s.Pool)
}

// find reads on until it has a page of hits that stand, since even a cursor to a dropped one would show that a masked value exists.
func (s *Service) find(ctx context.Context, query db.TraceSearchParams, search Search, most int) (page Hits, err error) {
	now, err := s.Config.Live(ctx)
	if err != nil {
		return page, err
	}
	query.Most = int32(most + 1) //nolint:gosec // a small constant
	for {
		rows, err := s.matching(ctx, query)
		for _, row := range rows {
			hit := Hit{
				Task: row.ID, Title: row.Title, Agent: row.Agent, Tenant: row.Tenant, Requester: identity.Ref{Key: row.Requester, Name: row.RequesterName},
				Status: run.Status(row.Status), Outcome: run.Outcome(row.Outcome), Boundary: fault.Boundary(row.Boundary),
				Tokens: row.Tokens, Cost: row.Cost, CreatedAt: row.CreatedAt.UTC(),
			}
			stands, err := s.confirm(ctx, &hit, search, now.Config)
			switch query.Before = row.ID; {
			case err != nil:
				return page, err
			case stands && len(page.Items) == most:
				page.Next = page.Items[most-1].Task.String()
				return page, nil
			case stands:
				page.Items = append(page.Items, hit)
			}
		}
		if err != nil || len(rows) <= most {
			return page, err
		}
	}
}

// ExportSearch returns a function that writes the newest results of a search as CSV.
func (s *Service) ExportSearch(ctx context.Context, by identity.Person, search Search) (func(io.Writer) error, error) {
	page, err := s.search(ctx, by, search, mostExported)
	if err != nil {
		return nil, err
	} else if page.Next != "" {
		return nil, fault.Invalid("More than %d traces match. Narrow the search, as by its days.", mostExported)
	}
	records := [][]string{{"task", "created_at", "tenant", "requester", "agent", "title", "status", "outcome", "boundary", "tokens", "cost", "match"}}
	for _, h := range page.Items {
		cells := []string{
			h.Task.String(), h.CreatedAt.Format(time.RFC3339), h.Tenant, h.Requester.Name, h.Agent, h.Title,
			string(h.Status), string(h.Outcome), string(h.Boundary), fmt.Sprint(h.Tokens), strconv.FormatFloat(h.Cost, 'f', 6, 64), cmp.Or(h.Match, &Match{}).Text,
		}
		for i, cell := range cells {
			cells[i] = people.Inert(cell)
		}
		records = append(records, cells)
	}
	return func(w io.Writer) error { return csv.NewWriter(w).WriteAll(records) }, s.auditSearch(ctx, by, "trace.search_exported", page.Items)
}
