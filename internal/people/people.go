// Package people holds the use cases about accounts: who someone is, and who may become someone.
package people

import (
	"cmp"
	"context"
	"net/mail"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/auth"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
	"bridle/internal/value"
)

// A Service holds the use cases.
type Service struct {
	Pool *pgxpool.Pool
	// AdminToken, when set, is accepted as the API token of an admin in the default tenant.
	AdminToken string
}

// An Account is what makes a new user.
type Account struct {
	Email      string          `json:"email"`
	Name       string          `json:"name,omitempty"`
	Tenant     string          `json:"tenant,omitempty" doc:"Defaults to the caller's. A new name makes a tenant."`
	Roles      []string        `json:"roles,omitempty"`
	Attributes identity.Fields `json:"attributes,omitempty"`
	Password   string          `json:"password,omitempty" doc:"Without one the user cannot sign in by password."`
}

var label = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}_.:@ -]{0,63}$`)

// Create adds a user, in a tenant of which by is an admin.
func (s *Service) Create(ctx context.Context, by identity.Person, account Account) (identity.Person, error) {
	account.Tenant = cmp.Or(account.Tenant, by.Tenant)
	if !by.HasAny(account.Tenant, identity.Admin) {
		return identity.Person{}, fault.Forbidden("Only an admin of the tenant can add people to it.")
	}
	row, err := account.row()
	if err != nil {
		return identity.Person{}, err
	}
	return personOf(row), postgres.InTx(ctx, s.Pool, func(q *db.Queries) error { return insert(ctx, q, by.Ref(), row) })
}

func personOf(row db.UserInsertParams) identity.Person {
	return auth.PersonOf(db.User{ID: row.ID, Tenant: row.Tenant, Email: row.Email, Name: row.Name, Roles: row.Roles, Attributes: row.Attributes})
}

func normalEmail(email string) string {
	return strings.ToLower(strings.TrimSpace(value.Clean(email, 300)))
}

func (a Account) row() (row db.UserInsertParams, err error) {
	row = db.UserInsertParams{ID: uuid.New(), Tenant: a.Tenant, Email: normalEmail(a.Email), Name: strings.TrimSpace(value.Clean(a.Name, 200))}
	if address, err := mail.ParseAddress(row.Email); err != nil || address.Address != row.Email || len(row.Email) > 254 {
		return row, fault.Invalid("%.100q is not an email address.", a.Email)
	}
	for _, name := range append([]string{a.Tenant}, a.Roles...) {
		if !label.MatchString(name) {
			return row, fault.Invalid("%.100q cannot name a tenant or a role: use up to 64 letters, digits and _ . : @ -", name)
		}
	}
	row.Roles = append([]string{}, slices.Compact(slices.Sorted(slices.Values(a.Roles)))...)
	if row.Attributes, err = json.Marshal(a.Attributes); err != nil || len(row.Attributes) > 16<<10 || strings.Contains(string(row.Attributes), `\u0000`) {
		return row, fault.Invalid("Attributes are a JSON object of at most 16 KiB, with no NUL character.")
	}
	if a.Password != "" {
		row.Password, err = auth.HashPassword(a.Password)
	}
	return row, err
}

func insert(ctx context.Context, q *db.Queries, by identity.Ref, row db.UserInsertParams) error {
	if err := q.TenantEnsure(ctx, row.Tenant); err != nil {
		return err
	}
	if err := q.UserInsert(ctx, row); postgres.Violates(err, "user_email_taken") {
		return fault.Conflict("There is already an account for %s.", row.Email)
	} else if err != nil {
		return err
	}
	return audit.Record(ctx, q, audit.Entry{Tenant: row.Tenant, By: by, Action: "user.created", Subject: row.ID.String(), Detail: "roles: " + strings.Join(row.Roles, ", ")})
}

// IssueToken makes an API token for oneself, or for a user of whose tenant one is an admin.
func (s *Service) IssueToken(ctx context.Context, by identity.Person, user uuid.UUID, name string) (token string, err error) {
	err = postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		owner, err := q.UserGet(ctx, user)
		if postgres.NoRow(err) || err == nil && by.Key() != user.String() && !by.HasAny(owner.Tenant, identity.Admin) {
			return fault.NotFound("user")
		} else if err != nil {
			return err
		}
		if token, err = auth.Issue(ctx, q, auth.API, &user, value.Clean(name, 100), 0); err != nil {
			return err
		}
		return audit.Record(ctx, q, audit.Entry{Tenant: owner.Tenant, By: by.Ref(), Action: "token.issued", Subject: user.String(), Detail: name})
	})
	return token, err
}
