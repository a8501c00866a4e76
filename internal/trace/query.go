package trace

import (
	"bytes"
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
	"bridle/internal/trace/explain"
	"bridle/internal/value"
	"bridle/internal/view"
)

// query takes out of the search what it has turned into something other than a term.
func (s *Service) query(ctx context.Context, by identity.Person, search *Search) (q db.TraceSearchParams, err error) {
	if len(search.Text) > longestQuery {
		return q, fault.Invalid("Search for at most %d bytes of text.", longestQuery)
	}
	q = db.TraceSearchParams{Oversees: Oversees(by), Reader: by.Key(), Roles: by.Roles, Undelivered: search.Undelivered}
	if q.Tenant, err = s.scope(ctx, by, search.Tenant); err != nil {
		return q, err
	}
	if q.First, q.Before, err = search.span(); err != nil {
		return q, err
	}
	if cost := strings.TrimPrefix(strings.TrimSpace(search.MinCost), "$"); cost != "" {
		if q.MinCost, err = strconv.ParseFloat(cost, 64); err != nil || !(q.MinCost >= 0) {
			return q, fault.Invalid("Give a cost in dollars, such as 0.25.")
		}
	}
	if err := cmp.Or(s.byTask(ctx, search, &q), s.byPerson(ctx, search, &q)); err != nil {
		return q, err
	}
	terms, err := search.terms()
	q.Terms = hashes(slices.Values(terms))
	return q, err
}

var pastedTask = regexp.MustCompile(`^\s*(?:\S*/(?:tasks|inbox)/)?([0-9a-fA-F-]{36})\S*\s*$`)

// byTask takes words that are a task's id or address as that task. Any other id is words, since traces hold many.
func (s *Service) byTask(ctx context.Context, search *Search, q *db.TraceSearchParams) error {
	pasted := pastedTask.FindStringSubmatch(search.Text)
	if pasted == nil || uuid.Validate(pasted[1]) != nil {
		return nil
	}
	task, err := db.New(s.Pool).TaskGet(ctx, uuid.MustParse(pasted[1]))
	if err == nil {
		search.Text, q.Task = "", &task.ID
	} else if postgres.NoRow(err) {
		return nil
	}
	return err
}

// byPerson takes what is nobody's email, id or whole name as part of a requester's name, which no index serves.
func (s *Service) byPerson(ctx context.Context, search *Search, q *db.TraceSearchParams) error {
	typed := strings.ToLower(value.Clean(strings.TrimSpace(search.Person), 300))
	if typed == "" {
		return nil
	}
	// An account's id also finds what its owner decided, and tasks from before a change of address.
	if user, err := db.New(s.Pool).UserGetByEmail(ctx, typed); !postgres.NoRow(err) {
		search.Person = user.ID.String()
		return err
	}
	whole, err := db.New(s.Pool).TraceListHolding(ctx, db.TraceListHoldingParams{Terms: []int64{PersonTerm(typed)}, Most: 1})
	if len(whole) == 0 && uuid.Validate(typed) != nil {
		search.Person, q.Name = "", typed
	}
	return err
}

// span gives the days as a range of ids, which begin with their time.
func (search Search) span() (first, before uuid.UUID, err error) {
	since, until, err := value.Days(search.From, search.To, search.Zone)
	if err != nil {
		return first, before, err
	}
	first, before = postgres.FirstIDAt(since), postgres.FirstIDAt(until)
	cursor, err := view.Before(search.Cursor)
	if bytes.Compare(cursor[:], before[:]) < 0 {
		before = cursor
	}
	return first, before, err
}

func (search Search) terms() ([]string, error) {
	terms := []string{}
	for word := range wordsOf(search.Text) {
		if search.Writes {
			word = facet(inWrite, word)
		}
		terms = append(terms, word)
	}
	if len(terms) == 0 && strings.TrimSpace(search.Text) != "" {
		return nil, fault.Invalid("Search finds words and numbers, and that text has none.")
	} else if search.Boundary != "" && !slices.Contains(explain.Boundaries, fault.Boundary(search.Boundary)) {
		return nil, fault.Invalid("A boundary is one of %v.", explain.Boundaries)
	} else if search.Writes {
		terms = append(terms, anyWrite)
	}
	for kind, name := range map[Measure]string{
		ofPerson: search.Person, ofAgent: search.Agent, Called: search.Tool, ModelUse: search.Model, Loaded: search.Skill,
		Outcomes: search.Outcome, Failures: search.Boundary, Latencies: search.Latency, Waits: search.Wait,
	} {
		if strings.TrimSpace(name) != "" {
			terms = append(terms, facet(kind, name))
		}
	}
	return terms, nil
}
