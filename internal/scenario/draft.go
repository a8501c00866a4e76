package scenario

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/internal/audit"
	"bridle/internal/config"
	"bridle/internal/confirm"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

// A Draft is a change to the configuration that is not live yet.
type Draft struct {
	Name      string    `json:"name"`
	File      string    `json:"file" doc:"The items that it creates or replaces, as PUT /config takes them."`
	Author    string    `json:"author"`
	UpdatedAt time.Time `json:"updated_at"`
	From      int64     `json:"from" doc:"The revision that it was made from. What has changed since then stands when it goes live."`

	rest rest
}

// rest is the part of a change that a file cannot say. Only a change that was held back has any.
type rest struct {
	Remove   []spec.Ref              `json:"remove,omitempty"`
	Listings map[string]spec.Listing `json:"listings,omitempty"`
}

// change also returns the lines of the file's fields, with which to locate problems.
func (d Draft) change() (spec.Change, yamldoc.Lines, error) {
	change := spec.Change{From: d.From, Remove: d.rest.Remove, Listings: d.rest.Listings}
	lines, err := yamldoc.Decode([]byte(d.File), &change.Put)
	return change, lines, err
}

func draftOf(row db.Draft) (Draft, error) {
	d := Draft{Name: row.Name, File: string(row.File), Author: row.Author, UpdatedAt: row.UpdatedAt.UTC(), From: row.Began}
	return d, json.Unmarshal(row.Rest, &d.rest)
}

func (s *Service) draft(ctx context.Context, name string) (Draft, error) {
	row, err := s.Queries.DraftGet(ctx, value.Clean(name, maxName))
	if err != nil {
		return Draft{}, orMissing(err, "draft")
	}
	return draftOf(row)
}

// Drafts lists the drafts by name.
func (s *Service) Drafts(ctx context.Context, by identity.Person) ([]Draft, error) {
	if err := admin.Authorize(by); err != nil {
		return nil, err
	}
	rows, err := s.Queries.DraftList(ctx)
	drafts := make([]Draft, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		drafts[i], err = draftOf(rows[i])
	}
	return drafts, err
}

// A Review is a draft as it stands against the live configuration.
type Review struct {
	Draft
	Difference string   `json:"difference"`
	Warnings   []string `json:"warnings,omitempty" doc:"Who would lose or gain what."`
	Clashes    []string `json:"clashes,omitempty" doc:"What both the draft and someone else have changed since it was made."`
	// Problem says why the draft no longer applies.
	Problem string `json:"problem,omitempty"`
	// Unmet holds what must still pass before it goes live.
	Unmet []Requirement `json:"unmet"`
}

// Review returns a draft with what it would change.
func (s *Service) Review(ctx context.Context, by identity.Person, name string) (review Review, err error) {
	now, err := s.Admin.Live(ctx, by)
	if err != nil {
		return review, err
	}
	if review.Draft, err = s.draft(ctx, name); err != nil {
		return review, err
	}
	change, lines, err := review.change()
	if err != nil {
		return review, err
	}
	next, err := s.Config.Drafted(ctx, change)
	if err != nil {
		review.Problem = lines.Locate(err).Error()
		return review, nil
	}
	arbiter := new(confirm.Arbiter)
	if _, err := s.Config.Rebase(ctx, s.Config.Known().Config, change, arbiter); err != nil {
		return review, err
	}
	for _, clash := range arbiter.Open {
		review.Clashes = append(review.Clashes, clash.Subject)
	}
	review.Difference = config.Difference(&now.Document, &next.Document)
	review.Warnings = confirm.Texts(spec.Impact(now, s.Config.Compile(next), nil))
	review.Unmet, err = s.unmet(ctx, now, next)
	return review, err
}

// A DraftEdit is a draft's file as someone has written it.
type DraftEdit struct {
	Name, File string
	// From is the revision that the file was made from. Unset, a draft keeps its own, and a new one takes the live one.
	From int64
	// Opened, if set, is the file as it was when the edit began. New refuses a name that is taken.
	Opened *string
	New    bool
}

// SaveDraft creates or replaces a draft, which must be valid over the live configuration.
func (s *Service) SaveDraft(ctx context.Context, by identity.Person, edit DraftEdit) error {
	now, err := s.Admin.Live(ctx, by)
	if err != nil {
		return err
	} else if !spec.ValidSuite(edit.Name) {
		return fault.Invalid("Name a draft with up to 64 letters, digits, _ and -.")
	}
	d, err := s.draft(ctx, edit.Name)
	stored := d.File
	switch exists := err == nil; {
	case !exists && !errors.Is(err, fault.ErrNotFound):
		return err
	case exists && edit.New:
		return fault.Conflict("There is a draft with this name already. Choose another.")
	case !exists && edit.Opened != nil:
		gone := confirm.Consequence{Text: "Someone has made it live or discarded it since you opened it."}
		if err := confirm.Consequences(ctx, "This draft is gone.", "Save it again", gone); err != nil {
			return err
		}
	case edit.Opened != nil:
		arbiter := confirm.NewArbiter(ctx)
		if edit.File = arbiter.MergeText("The draft "+d.Name, *edit.Opened, edit.File, d.File); arbiter.Err() != nil {
			return arbiter.Err()
		}
	}
	d.Name, d.File, d.From = edit.Name, strings.ReplaceAll(edit.File, "\r\n", "\n"), cmp.Or(edit.From, d.From, now.Revision)
	change, lines, err := d.change()
	if err != nil {
		return err
	} else if change.Put.HoldsSecret() {
		return config.ErrSecretInDraft
	} else if _, err := s.Config.Drafted(ctx, change); err != nil {
		return lines.Locate(err)
	}
	return postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		if row, err := q.DraftLock(ctx, d.Name); err != nil && !postgres.NoRow(err) {
			return err
		} else if edit.Opened != nil && string(row.File) != stored {
			return errSavedMeanwhile
		}
		return storeDraft(ctx, q, by, d)
	})
}

var errSavedMeanwhile = fault.Conflict("Someone saved this at the same moment. Save again, and both edits will be kept.")

func storeDraft(ctx context.Context, q *db.Queries, by identity.Person, d Draft) error {
	rest, err := json.Marshal(d.rest)
	if err != nil {
		return err
	}
	if err := audit.Record(ctx, q, audit.Entry{Tenant: identity.DefaultTenant, By: by.Ref(), Action: "draft.saved", Subject: d.Name}); err != nil {
		return err
	}
	return q.DraftPut(ctx, db.DraftPutParams{Began: d.From, Name: d.Name, File: []byte(d.File), Rest: rest, Author: value.Clean(by.Ref().Name, 300)})
}

// Discard deletes a draft.
func (s *Service) Discard(ctx context.Context, by identity.Person, name string) error {
	if _, err := s.Review(ctx, by, name); err != nil {
		return err
	}
	return s.Queries.DraftDelete(ctx, name)
}

// Publish makes a draft live, like any other change. With a reason it does so though a required suite has not passed.
func (s *Service) Publish(ctx context.Context, by identity.Person, name, override string) (admin.Applied, error) {
	review, err := s.Review(ctx, by, name)
	if err != nil {
		return admin.Applied{}, err
	}
	change, lines, err := review.change()
	if err != nil {
		return admin.Applied{}, err
	}
	if change.Override = strings.TrimSpace(override); change.Override == "" && len(review.Unmet) > 0 {
		return admin.Applied{}, fault.Conflict("%s Run the suite against this draft, or give a reason to override it.", sentences(review.Unmet))
	}
	applied, err := s.Admin.Apply(ctx, by, change)
	if err != nil {
		return applied, lines.Locate(err)
	}
	return applied, s.Queries.DraftDelete(ctx, name)
}
