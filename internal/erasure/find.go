package erasure

import (
	"context"
	"errors"
	"strings"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/auth"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/postgres"
	"bridle/internal/trace"
	"bridle/internal/value"
)

var errNobody = fault.NotFound("person")

// find returns the person whom an admin would erase.
func (s *Service) find(ctx context.Context, by identity.Person, who string) (p identity.Person, err error) {
	if !by.HasAny(by.Tenant, identity.Admin) {
		return p, fault.Forbidden("Only an admin can erase a person.")
	}
	q, who := db.New(s.Pool), value.Clean(strings.TrimSpace(who), 1000)
	if key := strings.SplitN(who, "/", 3); len(key) == 3 && uuid.Validate(key[0]) == nil {
		p, err = customerWithKey(ctx, q, identity.Person{Service: key[0], Tenant: key[1], ID: key[2]})
	} else if p, err = user(ctx, q, who); strings.Contains(who, "@") && (errors.Is(err, errNobody) || err == nil && !by.HasAny(p.Tenant, identity.Admin)) {
		p, err = customerWithEmail(ctx, q, by, strings.ToLower(who))
	}
	switch {
	case err != nil:
		return p, err
	case !by.HasAny(p.Tenant, identity.Admin):
		return p, errNobody
	case p.Key() == by.Key():
		return p, fault.Conflict("You cannot erase yourself. Ask another admin.")
	}
	return p, nil
}

func user(ctx context.Context, q *db.Queries, who string) (_ identity.Person, err error) {
	var row db.User
	if id, notID := uuid.Parse(who); notID == nil {
		row, err = q.UserGet(ctx, id)
	} else {
		row, err = q.UserGetByEmail(ctx, strings.ToLower(who))
	}
	if postgres.NoRow(err) {
		err = errNobody
	}
	return auth.PersonOf(row), err
}

func customerWithKey(ctx context.Context, q *db.Queries, p identity.Person) (identity.Person, error) {
	tasks, err := q.ErasureListOfRequester(ctx, p.Key())
	if err != nil {
		return p, err
	} else if len(tasks) > 0 {
		if named, err := journal.Requester(ctx, q, tasks[len(tasks)-1]); err == nil { // a log that cannot be read must not stop an erasure
			return named, nil
		}
	}
	known, err := q.ErasureKnows(ctx, db.ErasureKnowsParams{Key: p.Key(), StandIn: identity.Erased})
	if err == nil && !known {
		err = errNobody
	}
	return p, err
}

func customerWithEmail(ctx context.Context, q *db.Queries, by identity.Person, email string) (found identity.Person, err error) {
	query := db.ErasureListCustomersParams{Term: trace.PersonTerm(email), Email: append([]byte(`"email":`), value.Encode(email)...)}
	if !by.IsOperator() {
		query.Tenant = by.Tenant
	}
	tasks, err := q.ErasureListCustomers(ctx, query)
	var keys []string
	for _, task := range tasks {
		if p, err := journal.Requester(ctx, q, task); err == nil && p.Email == email {
			found, keys = p, append(keys, p.Key())
		}
	}
	if len(keys) > 1 {
		return found, fault.Conflict("Several customers have that email. Erase each by their key:\n%s", strings.Join(keys, "\n"))
	} else if err == nil && keys == nil {
		err = errNobody
	}
	return found, err
}
