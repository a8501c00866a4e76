// Package attention lists all that waits for an admin to mend it. It contacts no model or server, so every page can count it.
package attention

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/internal/identity"
	"bridle/internal/plan"
	"bridle/internal/projection"
	"bridle/internal/quota"
	"bridle/internal/spec"
)

// A Service holds the use case.
type Service struct {
	Admin *admin.Service
	Disk  quota.Disk

	// known holds the faults of the last configuration that was looked at.
	known atomic.Pointer[faults]
}

type faults struct {
	of   *spec.Config
	list []spec.Fault
}

// An Item is one thing that needs attention.
type Item struct {
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
	// Either Of names an item of the configuration, or Task a task, or neither.
	Of   *spec.Ref `json:"of,omitzero"`
	Task string    `json:"task,omitempty"`
}

func about(ref spec.Ref, format string, args ...any) Item {
	return Item{Subject: spec.Noun(ref.Section) + " " + ref.Key, Detail: fmt.Sprintf(format, args...), Of: &ref}
}

// List returns what needs attention, the most urgent kinds first.
func (s *Service) List(ctx context.Context, by identity.Person) (items []Item, err error) {
	servers, err := s.Admin.ServerStatuses(ctx, by)
	if err != nil {
		return nil, err
	}
	now := s.Admin.Config.Known().Config
	if s.Disk.Low() {
		items = append(items, Item{Subject: "disk", Detail: "It is nearly full. Make room, or erase tasks: once it is full, Bridle takes no new ones."})
	}
	items = slices.Concat(items, ofServers(servers), s.ofConfiguration(now))
	for _, find := range []func(context.Context, *db.Queries, *spec.Config) ([]Item, error){withoutRequester, withEmptySuite, undelivered, refusedCalls, behindInSlack, setAside} {
		found, err := find(ctx, s.Admin.Queries, now)
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	return items, nil
}

func ofServers(servers []admin.ServerStatus) (items []Item) {
	for _, server := range servers {
		ref := spec.Ref{Section: "servers", Key: server.Name}
		switch server.State {
		case admin.Failing:
			items = append(items, about(ref, "It cannot be reached: %s.", strings.TrimSuffix(server.Error, ".")))
		case admin.NeedsSignIn:
			items = append(items, about(ref, "It needs an admin to sign in."))
		case admin.NeedsValues:
			items = append(items, about(ref, "It waits for a value of %s.", strings.Join(server.Needs, ", ")))
		case admin.Untried, admin.Connected, admin.Disabled:
		}
		if server.Changes > 0 && server.State != admin.Disabled {
			items = append(items, about(ref, "Its definitions have changed: %s to review.", plan.Count(server.Changes, "change")))
		}
	}
	return items
}

func (s *Service) ofConfiguration(now *spec.Config) (items []Item) {
	known := s.known.Load()
	if known == nil || known.of != now {
		known = &faults{now, now.Faults()}
		s.known.Store(known)
	}
	if _, ok := now.Document.Model(""); !ok && len(now.Document.Agents) > 0 {
		items = append(items, about(spec.Ref{Section: "agents", Key: spec.Main}, "It has no model. Add one under Admin, Models."))
	}
	for _, f := range known.list {
		if last := len(items) - 1; last >= 0 && *items[last].Of == f.Ref {
			items[last].Detail += " It " + f.Text + "."
		} else {
			items = append(items, about(f.Ref, "It %s.", f.Text))
		}
	}
	return items
}

func withoutRequester(ctx context.Context, q *db.Queries, now *spec.Config) (items []Item, err error) {
	emails := now.Document.Requesters()
	if len(emails) == 0 {
		return nil, nil
	}
	active, err := q.UserListActiveEmails(ctx, slices.Collect(maps.Values(emails)))
	for _, ref := range now.Document.Refs() {
		if email, starts := emails[ref]; starts && !slices.Contains(active, email) {
			if item, _ := now.Document.Item(ref); item["disabled"] != true {
				items = append(items, about(ref, "It starts no tasks, because %s has no active account.", email))
			}
		}
	}
	return items, err
}

func withEmptySuite(ctx context.Context, q *db.Queries, now *spec.Config) (items []Item, err error) {
	if admin.EmptySuites(now, nil) == nil { // no agent requires one
		return nil, nil
	}
	saved, err := q.ScenarioListSuites(ctx)
	for _, agent := range admin.EmptySuites(now, saved) {
		items = append(items, about(spec.Ref{Section: "agents", Key: agent.Name}, "It requires the suite %s, which has no scenario, so every change to it is held.", agent.RequireSuite))
	}
	return items, err
}

func undelivered(ctx context.Context, q *db.Queries, now *spec.Config) (items []Item, err error) {
	rows, err := q.DeliveryCountUndelivered(ctx, "")
	for _, row := range rows {
		if _, exists := spec.Find(now.Document.Destinations, row.Destination); exists {
			items = append(items, about(spec.Ref{Section: "destinations", Key: row.Destination}, "%s could not be delivered.", plan.Count(int(row.Count), "message")))
		}
	}
	slices.SortFunc(items, func(a, b Item) int { return strings.Compare(a.Subject, b.Subject) })
	return items, err
}

func setAside(ctx context.Context, q *db.Queries, _ *spec.Config) (items []Item, err error) {
	rows, err := q.AuditListRecent(ctx, projection.SetAsideAction)
	for _, row := range rows {
		items = append(items, Item{Subject: "task " + row.Subject, Task: row.Subject, Detail: row.Detail + " Read its trace, and erase it to clear this finding."})
	}
	return items, err
}
