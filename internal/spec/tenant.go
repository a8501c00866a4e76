package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"bridle/internal/identity"
	"bridle/internal/tool"
)

// A Tenant holds the limits of the tenant of that name. What it leaves unset comes from EveryTenant.
type Tenant struct {
	// Name may be EveryTenant.
	Name string `json:"name"`
	// MaxConcurrent bounds the model requests and calls that the tenant has in flight, on all nodes together.
	MaxConcurrent int `json:"max_concurrent,omitzero"`
	// SubmissionsPerMinute bounds the tasks that the tenant submits to a node.
	SubmissionsPerMinute int `json:"submissions_per_minute,omitzero"`
	// Monthly bounds a calendar month, in UTC.
	Monthly Monthly `json:"monthly,omitzero"`
	// MaySet names the bound attributes that the tenant's own admins and services may set.
	MaySet []string `json:"may_set,omitempty"`
	// SecondFactor says who needs one to sign in with a password.
	SecondFactor Audience `json:"second_factor,omitempty"`
	// Retention is how long after its last change a finished task is erased. Unset, it is kept.
	Retention Duration `json:"retention,omitzero"`
	// Mask names the JSON fields whose values only a task's requester and its deciders are shown.
	Mask []string `json:"mask,omitempty"`
}

// An Audience is some of a tenant's people.
type Audience string

// The audiences.
const (
	Staff    Audience = "staff"
	Everyone Audience = "everyone"
)

// RequiresSecondFactor reports whether a password alone is too little for p. Then so is any other single proof, such as an account in a chat.
func (d *Document) RequiresSecondFactor(p identity.Person) bool {
	return slices.ContainsFunc(d.Tenants, func(t Tenant) bool {
		return (t.Name == p.Tenant || t.Name == EveryTenant) &&
			(t.SecondFactor == Everyone || t.SecondFactor == Staff && slices.ContainsFunc(p.Roles, identity.IsStaffRole))
	})
}

// Monthly is what a tenant may spend in a month. Zero is no bound.
type Monthly struct {
	Tokens int     `json:"tokens,omitzero"`
	Cost   float64 `json:"cost,omitzero"`
}

// DefaultSubmissions is far above what people and their products submit in a minute.
const DefaultSubmissions = 30_000

// EveryTenant names the settings that hold wherever a tenant does not set its own.
const EveryTenant = "*"

// Key implements item.
func (t *Tenant) Key() string { return t.Name }

func (t *Tenant) check(c checker) {
	c.need(t.Name != "", "name", "give a tenant's name, or %q for every tenant", EveryTenant)
	c.need(t.MaxConcurrent >= 0, "max_concurrent", "a limit cannot be negative")
	c.need(t.SubmissionsPerMinute >= 0, "submissions_per_minute", "a limit cannot be negative")
	c.need(t.Monthly.Tokens >= 0 && t.Monthly.Cost >= 0, "monthly", "a budget cannot be negative")
	c.need(t.SecondFactor == "" || t.SecondFactor == Staff || t.SecondFactor == Everyone, "second_factor", "give staff or everyone")
	// Someone who writes 6m for six months must not lose everything in six minutes.
	c.need(t.Retention == 0 || time.Duration(t.Retention) >= day, "retention", "give at least 1d; write months in days, as 180d")
	for _, field := range t.Mask {
		c.need(field != "" && field == strings.TrimSpace(field) && !strings.ContainsAny(field, ".*"), "mask",
			"%q is not a field's name; give the name alone, such as card_number, and it is masked at any depth", field)
	}
}

// Tenant returns the settings that apply to a tenant. Giving it one limit of its own lifts no other limit, and no mask.
func (d *Document) Tenant(name string) Tenant {
	every, _ := Find(d.Tenants, EveryTenant)
	t, ok := Find(d.Tenants, name)
	if !ok {
		return every
	}
	t.MaxConcurrent = cmp.Or(t.MaxConcurrent, every.MaxConcurrent)
	t.SubmissionsPerMinute = cmp.Or(t.SubmissionsPerMinute, every.SubmissionsPerMinute)
	t.Monthly = Monthly{cmp.Or(t.Monthly.Tokens, every.Monthly.Tokens), cmp.Or(t.Monthly.Cost, every.Monthly.Cost)}
	t.Retention = cmp.Or(t.Retention, every.Retention)
	t.Mask, t.MaySet = slices.Concat(t.Mask, every.Mask), slices.Concat(t.MaySet, every.MaySet)
	return t
}

// Reserves reports whether only the operator may set an attribute of a tenant's people, because a tool binds it.
func (d *Document) Reserves(tenant, attribute string) bool {
	return !slices.Contains(d.Tenant(tenant).MaySet, attribute) && slices.ContainsFunc(d.Tools, func(t Tool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(t.Bind)), func(b tool.Binding) bool { return b.Attribute() == attribute })
	})
}
