package people

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/auth"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// providerSessionLife is short because groups are read only at sign-in.
const providerSessionLife = 12 * time.Hour

// Providers names the OpenID Connect providers that people can sign in with.
func (s *Service) Providers(ctx context.Context) (names []string, err error) {
	now, err := s.Config.Live(ctx)
	if err != nil {
		return nil, err
	}
	for _, provider := range now.Document.SignIn {
		names = append(names, provider.Name)
	}
	return names, nil
}

// ReturnAddress is the redirect URI to register with a provider. Each has its own, so one cannot answer for another.
func (s *Service) ReturnAddress(provider string) string {
	return s.PublicURL + "/signin/" + provider + "/return"
}

func (s *Service) visit(ctx context.Context, name, secret string) (auth.Visit, error) {
	now, err := s.Config.Live(ctx)
	if err != nil {
		return auth.Visit{}, err
	}
	provider, ok := spec.Find(now.Revealed.SignIn, name)
	if !ok {
		return auth.Visit{}, fault.NotFound("way to sign in")
	}
	provider.Tenant = cmp.Or(provider.Tenant, identity.DefaultTenant)
	return auth.Visit{Provider: provider, ReturnTo: s.ReturnAddress(name), Secret: secret}, nil
}

// BeginSignIn returns where to send the browser, and a secret for it to bring back.
func (s *Service) BeginSignIn(ctx context.Context, provider string) (address, secret string, err error) {
	visit, err := s.visit(ctx, provider, auth.NewVisitSecret())
	if err != nil {
		return "", "", err
	}
	if address, err = visit.Address(ctx); err != nil {
		return "", "", providerFailed(provider, err)
	}
	return address, visit.Secret, nil
}

// providerFailed keeps the cause for the log, since a stranger reads the message.
func providerFailed(provider string, cause error) error {
	return fmt.Errorf("%w: %w", fault.Refuse(fault.ErrUnauthenticated, "Signing in with %s did not work. Try again; if it persists, Bridle's log has the cause.", provider), cause)
}

// FinishSignIn takes what the browser brought back from the provider, and returns a session token.
func (s *Service) FinishSignIn(ctx context.Context, provider, secret string, answer url.Values) (string, error) {
	visit, err := s.visit(ctx, provider, secret)
	if err != nil {
		return "", err
	}
	if !visit.Began(answer.Get("state")) {
		return "", fault.Refuse(fault.ErrUnauthenticated, "This sign-in took too long, or began in another browser or at another address than %s. Try again.", s.PublicURL)
	} else if answer.Get("code") == "" { // the state shows that the words are the provider's, and not a link's
		said := cmp.Or(answer.Get("error_description"), answer.Get("error"), "nothing")
		return "", fault.Refuse(fault.ErrUnauthenticated, "%s did not sign you in. It said: %s", provider, value.Clean(said, 500))
	}
	claims, err := visit.Claims(ctx, answer.Get("code"))
	if errors.Is(err, auth.ErrGroupsLeftOut) {
		return "", fmt.Errorf("%w: %w", fault.Refuse(fault.ErrUnauthenticated,
			"%s did not say which groups you are in, as happens above 200. Your roles are unchanged. An admin can add the scope User.Read, or have it send only the groups that are assigned to Bridle.", provider), err)
	} else if err != nil {
		return "", providerFailed(provider, err)
	}
	user, err := s.admit(ctx, vouched{visit.Provider, claims})
	if refusal, ok := errors.AsType[*fault.Refusal](err); ok {
		entry := audit.Entry{Tenant: visit.Provider.Tenant, By: stranger, Action: "refused.sign_in", Subject: value.Clean(fmt.Sprint(provider, " ", claims["sub"]), 300), Detail: refusal.Message}
		return "", cmp.Or(audit.Record(ctx, db.New(s.Pool), entry), err)
	} else if err != nil {
		return "", err
	}
	return s.startSession(ctx, user, providerSessionLife, "through "+provider)
}

// vouched is a person as a provider describes them.
type vouched struct {
	provider spec.SignIn
	claims   value.Object
}

// claim finds a claim by its name, which may be a URL, or else by a path such as "realm_access.roles".
func (v vouched) claim(name string) value.Value {
	if direct, ok := v.claims[name]; ok {
		return direct
	}
	found, _ := value.ParsePath(name).In(v.claims)
	return append(found, nil)[0]
}

func (v vouched) text(name string) string { return value.TextOf(v.claims[name]) }

func (v vouched) groups() (groups []string) {
	claim := v.claim(v.provider.ClaimOfGroups())
	list, isList := claim.(value.Array)
	if !isList {
		list = value.Array{claim}
	}
	for _, group := range list {
		if name, ok := group.(string); ok {
			groups = append(groups, name)
		}
	}
	return groups
}

// email is empty unless the provider stands by it: tools can be bound to it, and it finds an invited account.
func (v vouched) email() string {
	verified := v.claims["email_verified"]
	if verified == nil {
		verified = v.claims["xms_edov"] // Entra's word that the address's domain belongs to the person's organization
	}
	if verified == true || verified == "true" || verified == nil && v.provider.TrustEmail {
		return normalEmail(v.text("email"))
	}
	return ""
}

// admit finds or makes the person's account, and gives it the roles and attributes that the provider now reports.
func (s *Service) admit(ctx context.Context, v vouched) (user db.User, err error) {
	roles, admitted := v.provider.RolesOf(v.groups())
	outside := fault.Forbidden("You are in no group that may use Bridle. Ask an admin.")
	by := identity.Ref{Key: "sign_in/" + v.provider.Name, Name: "Sign-in through " + v.provider.Name}
	subject := db.UserSubjectGetParams{Issuer: v.provider.Issuer, Subject: v.text("sub")}
	err = postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		link, err := q.UserSubjectGet(ctx, subject)
		if postgres.NoRow(err) && !admitted {
			return outside
		} else if postgres.NoRow(err) {
			user, err = v.account(ctx, q, by)
			link.Owner = user.ID
		}
		if err == nil {
			user, err = q.UserLock(ctx, link.Owner)
		}
		if err != nil {
			return err
		} else if user.Disabled || user.Tenant != v.provider.Tenant || user.ID == tokenAdmin.ID {
			return fault.Forbidden("Your account cannot sign in this way. Ask an admin.")
		}
		err = q.UserSubjectPut(ctx, db.UserSubjectPutParams{Issuer: subject.Issuer, Subject: subject.Subject, Owner: user.ID, Roles: setOf(roles)})
		if postgres.Violates(err, "user_has_one_subject") {
			return fault.Forbidden("The account with your email belongs to someone else at this provider. Ask an admin.")
		} else if err != nil {
			return err
		}
		_, err = update(ctx, q, by, user, v.change(auth.PersonOf(user), link.Roles, roles))
		return err
	})
	if err == nil && !admitted { // after the commit, since they have lost their groups' roles either way
		return user, outside
	}
	return user, err
}

// account returns the user who has the person's email, and makes one if need be.
func (v vouched) account(ctx context.Context, q *db.Queries, by identity.Ref) (db.User, error) {
	if v.email() == "" {
		return db.User{}, fault.Forbidden("%s gave no verified email for you. Ask an admin.", v.provider.Name)
	}
	user, err := q.UserGetByEmail(ctx, v.email())
	if !postgres.NoRow(err) {
		return user, err
	}
	row, err := Account{Email: v.email(), Tenant: v.provider.Tenant}.row()
	if err != nil {
		return user, err
	}
	return db.User{ID: row.ID}, insert(ctx, q, by, row)
}

// change replaces what the provider gave before, and leaves what an admin gave.
func (v vouched) change(old identity.Person, before, now []string) Change {
	roles := append(slices.DeleteFunc(old.Roles, func(role string) bool { return slices.Contains(before, role) }), now...)
	attributes := identity.Fields{}
	maps.Copy(attributes, old.Attributes)
	for name, claim := range v.provider.Attributes {
		if delete(attributes, name); v.claim(claim) != nil {
			attributes[name] = value.Encode(v.claim(claim))
		}
	}
	return Change{Name: new(cmp.Or(v.text("name"), old.Name)), Roles: &roles, Attributes: &attributes}
}
