package inbox

import (
	"context"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
)

// A Tab is one list of the inbox.
type Tab string

// The tabs. History has the newest task first, and the others the oldest.
const (
	Mine    Tab = "mine"    // waits for the person
	Others  Tab = "others"  // they asked for it, voted on it or oversee it, and it waits for someone else
	Unknown Tab = "unknown" // writes whose outcome nobody has settled
	History Tab = "history" // they asked for it or decided it
)

// List returns a page of one tab.
func (s *Service) List(ctx context.Context, by identity.Person, tab Tab, cursor string) (page journal.Page[journal.ApprovalView], err error) {
	task, n, ok := parseID(cursor)
	if cursor != "" && !ok {
		return page, fault.Invalid("That is not a cursor of this list.")
	}
	operators := by.Tenant == identity.DefaultTenant
	staff := by.HasAny(by.Tenant, identity.Admin, identity.Approver, identity.Auditor)
	oversees := by.HasAny(by.Tenant, identity.Admin, identity.Auditor)
	var rows []db.Approval
	switch tab {
	case Mine:
		rows, err = s.Queries.ApprovalListFor(ctx, db.ApprovalListForParams{
			Me: by.Key(), Tenant: by.Tenant, Roles: by.Roles, RolesEverywhere: by.RolesEverywhere(), AfterTask: task, AfterN: n,
		})
	case Others:
		rows, err = s.Queries.ApprovalListForOthers(ctx, db.ApprovalListForOthersParams{
			Me: by.Key(), Tenant: by.Tenant, Roles: append([]string{}, by.Roles...), RolesEverywhere: by.RolesEverywhere(),
			OverseesOwn: oversees, OverseesAll: oversees && operators, AfterTask: task, AfterN: n,
		})
	case Unknown:
		rows, err = s.Queries.ApprovalListUnknown(ctx, db.ApprovalListUnknownParams{
			Me: by.Key(), Tenant: by.Tenant, StaffOfOwn: staff, StaffOfAll: staff && operators, AfterTask: task, AfterN: n,
		})
	case History:
		if cursor == "" {
			task = uuid.Max
		}
		rows, err = s.Queries.ApprovalListClosed(ctx, db.ApprovalListClosedParams{
			Me: by.Key(), Tenant: by.Tenant, Roles: by.Roles, RolesEverywhere: by.RolesEverywhere(),
			OverseesOwn: oversees, OverseesAll: oversees && operators, BeforeTask: task, BeforeN: n,
		})
	default:
		return page, fault.NotFound("tab of the inbox")
	}
	if err != nil {
		return page, err
	}
	page = journal.PageOf(rows, journal.ApprovalViewOfRow, func(v journal.ApprovalView) string { return v.ID })
	if tab == Mine {
		return page, nil
	}
	return page, s.mask(ctx, by, rows, page.Items)
}

// mask replaces the views of others' approvals with what the person may read of them.
func (s *Service) mask(ctx context.Context, by identity.Person, rows []db.Approval, views []journal.ApprovalView) error {
	now, err := s.Config.Live(ctx)
	if err != nil {
		return err
	}
	for i, view := range views {
		if view.Requester.Key == by.Key() || len(now.Document.Tenant(rows[i].Tenant).Mask) == 0 {
			continue
		}
		_, a, err := s.Open(ctx, by, view.ID)
		if err != nil {
			return err
		}
		views[i] = journal.ApprovalViewOf(a)
	}
	return nil
}

// Waiting is the tab Mine.
func (s *Service) Waiting(ctx context.Context, by identity.Person, cursor string) (journal.Page[journal.ApprovalView], error) {
	return s.List(ctx, by, Mine, cursor)
}

// Count says how many approvals wait for the person, and stops counting at a page.
func (s *Service) Count(ctx context.Context, by identity.Person) (int, error) {
	n, err := s.Queries.ApprovalCountFor(ctx, db.ApprovalCountForParams{
		Me: by.Key(), Tenant: by.Tenant, Roles: by.Roles, RolesEverywhere: by.RolesEverywhere(),
	})
	return min(int(n), journal.PageSize), err
}
