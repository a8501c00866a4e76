// Package identity says who is asking: people, their roles and tenants, and the signed token that
// tells a tool.
package identity

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// The built-in roles. Their holders are staff; any other role is the operator's own.
const (
	Admin    = "admin"
	Approver = "approver"
	Auditor  = "auditor"
)

// TraceReader is the role by which an admin lets someone read the traces of the tasks that they can see.
const TraceReader = "trace_reader"

// DefaultTenant is the operator's tenant. Its staff use their role in every tenant.
const DefaultTenant = "default"

// Operator stands in a rule for the admins of DefaultTenant. It is no label, so nobody can be given it.
const Operator = DefaultTenant + "/" + Admin

// IsStaffRole reports whether role is built in.
func IsStaffRole(role string) bool { return role == Admin || role == Approver || role == Auditor }

var label = regexp.MustCompile(`^[\p{L}\p{N}][\p{L}\p{N}_.:@ -]*$`)

// LabelForm says, for messages, what IsLabel takes.
const LabelForm = "up to 64 letters, digits and _ . : @ -"

// IsLabel reports whether text can name a tenant or a role.
func IsLabel(text string) bool {
	return utf8.RuneCountInString(text) <= 64 && label.MatchString(text) && !strings.HasSuffix(text, " ")
}

// Fields are named JSON values: a person's attributes or a task's metadata.
type Fields map[string]jsontext.Value

// A Person is a user, or a customer for whom a service acts.
type Person struct {
	ID         string   `json:"id"`
	Email      string   `json:"email,omitempty"`
	Name       string   `json:"name,omitempty"`
	Tenant     string   `json:"tenant"`
	Roles      []string `json:"roles,omitempty"`
	Attributes Fields   `json:"attributes,omitempty"`
	// Service is the id of the user whose token vouches for this person, who has no account.
	Service  string `json:"service,omitempty"`
	Disabled bool   `json:"disabled,omitzero"`
	// Issuer is the tenant's admin who made the token that this person came with, if it was neither they nor the operator.
	Issuer *Ref `json:"issuer,omitzero"`
	// Unvouched names the attributes that a tenant's admin or service set, and not the operator.
	Unvouched []string `json:"unvouched,omitempty"`
}

// Is reports whether the key is p's own, or that of whoever could be acting under p's name.
func (p Person) Is(key string) bool { return p.Key() == key || p.Issuer != nil && p.Issuer.Key == key }

// Vouched returns p with only the attributes that a tool may be given: the operator's, and those named.
func (p Person) Vouched(allowed []string) Person {
	p.Attributes = maps.Clone(p.Attributes)
	maps.DeleteFunc(p.Attributes, func(name string, _ jsontext.Value) bool {
		return slices.Contains(p.Unvouched, name) && !slices.Contains(allowed, name)
	})
	return p
}

// Key identifies p among everyone. A service picks its customers' ids, so theirs cannot match a user's.
func (p Person) Key() string {
	if p.Service == "" {
		return p.ID
	}
	return p.Service + "/" + p.Tenant + "/" + p.ID
}

// Ref returns what a record keeps of p.
func (p Person) Ref() Ref { return Ref{Key: p.Key(), Name: cmp.Or(p.Name, p.Email, p.ID)} }

// A Ref names a person in a record.
type Ref struct {
	Key  string `json:"key"`
	Name string `json:"name"`
}

// Erased takes the place of an erased person's name.
const Erased = "An erased person"

// HasAny reports whether p may use one of roles in tenant.
func (p Person) HasAny(tenant string, roles ...string) bool {
	return !p.Disabled && slices.ContainsFunc(roles, func(role string) bool {
		if role == Operator {
			return p.IsOperator()
		}
		return slices.Contains(p.Roles, role) && (p.Tenant == tenant || p.Tenant == DefaultTenant && IsStaffRole(role))
	})
}

// Meets reports whether p holds one of roles, where none means that anyone will do.
func (p Person) Meets(roles []string) bool {
	return !p.Disabled && (len(roles) == 0 || p.HasAny(p.Tenant, roles...))
}

// RolesEverywhere returns the roles that p may use in other tenants. It is never nil, which SQL would take for NULL.
func (p Person) RolesEverywhere() []string {
	roles := []string{}
	for _, role := range p.Roles {
		if p.Tenant == DefaultTenant && IsStaffRole(role) {
			roles = append(roles, role)
		}
	}
	if p.IsOperator() {
		return append(roles, Operator)
	}
	return roles
}

// IsOperator reports whether p may change the configuration.
func (p Person) IsOperator() bool { return p.HasAny(DefaultTenant, Admin) }

// Sees reports whether p may see a task: as its requester, as staff who oversee its tenant, or as the
// holder of a role that has been asked to decide something in it.
func (p Person) Sees(tenant, requester string, asked []string) bool {
	return p.TakesPart(tenant, requester, asked) || p.HasAny(tenant, Admin, Auditor)
}

// TakesPart is Sees for those who do more than oversee the task.
func (p Person) TakesPart(tenant, requester string, asked []string) bool {
	return p.Key() == requester || p.HasAny(tenant, asked...)
}

// System is who acts when Bridle does so of its own accord.
var System = Ref{Key: "bridle", Name: "Bridle"}
