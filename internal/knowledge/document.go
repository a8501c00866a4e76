package knowledge

import (
	"context"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/audit"
	"bridle/internal/citation"
	"bridle/internal/confirm"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/postgres"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/view"
)

// A Document is a named text with its versions, newest first.
type Document struct {
	ID         uuid.UUID `json:"id"`
	Tenant     string    `json:"tenant"`
	Collection string    `json:"collection"`
	Name       string    `json:"name"`
	Access
	Versions []Version `json:"versions"`
}

// A Version is one upload of a document.
type Version struct {
	N         int        `json:"n"`
	Label     string     `json:"version"`
	Title     string     `json:"title"`
	State     State      `json:"state" enum:"in_force,scheduled,superseded,ended"`
	Effective *time.Time `json:"effective,omitzero"`
	Ends      *time.Time `json:"ends_at,omitzero"`
	Uploaded  time.Time  `json:"uploaded_at"`
	Author    string     `json:"uploaded_by"`
	Passages  int        `json:"passages"`
	// Embedding is true while the version waits for its collection's embedding model, and Problem says why.
	Embedding bool   `json:"embedding,omitzero"`
	Problem   string `json:"problem,omitempty"`
	// NeedsUpload is true for a version that an earlier release may have misread.
	NeedsUpload bool `json:"needs_upload,omitzero"`

	id int64
}

// A State says whether a version is retrieved: only one that is InForce is.
type State string

// The states.
const (
	InForce    State = "in_force"
	Scheduled  State = "scheduled"
	Superseded State = "superseded"
	Ended      State = "ended"
)

// Current returns the version in force, or else the newest.
func (d Document) Current() Version {
	return d.Versions[max(0, slices.IndexFunc(d.Versions, func(v Version) bool { return v.State == InForce }))]
}

// A Filter narrows a list of documents.
type Filter struct {
	Tenant     string `query:"tenant"`
	Collection string `query:"collection"`
	Name       string `query:"name" doc:"A part of the name."`
	Cursor     string `query:"cursor" doc:"The next of the page before."`
}

// List returns documents that by manages, in order of tenant, collection and name.
func (s *Service) List(ctx context.Context, by identity.Person, f Filter) (page view.Page[Document], err error) {
	if f.Tenant == "" && !by.IsOperator() {
		f.Tenant = by.Tenant
	}
	if err := mustManage(by, f.Tenant); err != nil {
		return page, err
	}
	cursor, err := base64.RawURLEncoding.DecodeString(f.Cursor)
	if err != nil {
		return page, fault.Invalid("That is not a cursor of this list.")
	}
	after := strings.Split(value.Clean(string(cursor), 2000)+"\n\n", "\n")
	rows, err := s.queries.DocumentList(ctx, db.DocumentListParams{
		Tenant: value.Clean(f.Tenant, 500), Collection: value.Clean(f.Collection, 100), Named: value.Clean(f.Name, 1500),
		AfterTenant: after[0], AfterCollection: after[1], AfterName: after[2], Most: view.PageSize + 1,
	})
	if err != nil {
		return page, err
	}
	page = view.PageOf(rows, documentOf, func(d Document) string {
		return base64.RawURLEncoding.EncodeToString([]byte(d.Tenant + "\n" + d.Collection + "\n" + d.Name))
	})
	err = s.addVersions(ctx, s.queries, page.Items)
	page.Items = slices.DeleteFunc(page.Items, func(d Document) bool { return d.Versions == nil }) // deleted in between
	return page, err
}

func documentOf(row db.Document) Document {
	return Document{ID: row.ID, Tenant: row.Tenant, Collection: row.Collection, Name: row.Name, Access: Access{row.Roles, row.Attributes}}
}

func (s *Service) view(ctx context.Context, q *db.Queries, row db.Document) (Document, error) {
	one := []Document{documentOf(row)}
	err := s.addVersions(ctx, q, one)
	if err == nil && one[0].Versions == nil {
		err = fault.NotFound("document")
	}
	return one[0], err
}

func (s *Service) addVersions(ctx context.Context, q *db.Queries, documents []Document) error {
	byID := map[uuid.UUID]*Document{}
	for i := range documents {
		byID[documents[i].ID] = &documents[i]
	}
	rows, err := q.VersionList(ctx, slices.Collect(maps.Keys(byID)))
	configured := &s.config.Known().Document
	for _, row := range rows {
		v, d := row.DocumentVersion, byID[row.DocumentVersion.Document]
		version := Version{
			N: v.N, Label: v.Label, Title: v.Title, State: State(row.State), Effective: v.Effective, Ends: v.EndsAt,
			Uploaded: v.CreatedAt, Author: v.Author, Passages: v.Passages, NeedsUpload: v.NeedsUpload && State(row.State) != Superseded, id: v.ID,
		}
		collection, _ := spec.Find(configured.Collections, d.Collection)
		if m, ok := spec.Find(configured.Models, collection.EmbeddingModel); ok && v.EmbeddedWith != spaceOf(m) && version.State != Superseded {
			version.Embedding, version.Problem = true, v.Problem
		}
		d.Versions = append(d.Versions, version)
	}
	return err
}

// Get returns a document that by manages.
func (s *Service) Get(ctx context.Context, by identity.Person, id uuid.UUID) (Document, error) {
	row, err := s.queries.DocumentGet(ctx, id)
	if err := managed(by, row, err); err != nil {
		return Document{}, err
	}
	return s.view(ctx, s.queries, row)
}

func managed(by identity.Person, row db.Document, err error) error {
	if postgres.NoRow(err) || err == nil && !Manages(by, row.Tenant) {
		return fault.NotFound("document")
	}
	return err
}

// Passages returns the text of a document's n-th version, as agents are shown it.
func (s *Service) Passages(ctx context.Context, by identity.Person, id uuid.UUID, n int) (passages []citation.Passage, err error) {
	d, err := s.Get(ctx, by, id)
	if err != nil {
		return nil, err
	}
	v, err := d.Version(n)
	if err != nil {
		return nil, err
	}
	rows, err := s.queries.PassageList(ctx, v.id)
	for _, row := range rows {
		passages = append(passages, citation.Passage{Source: sourceOf(d.Collection, d.Name), Title: v.Title, Version: v.Label, Heading: row.Heading, Text: row.Body})
	}
	return passages, err
}

// Version finds the n-th version.
func (d Document) Version(n int) (Version, error) {
	if i := slices.IndexFunc(d.Versions, func(v Version) bool { return v.N == n }); i >= 0 {
		return d.Versions[i], nil
	}
	return Version{}, fault.NotFound("version")
}

// change locks a document that by manages, for work.
func (s *Service) change(ctx context.Context, by identity.Person, id uuid.UUID, work func(*db.Queries, db.Document) error) error {
	return postgres.InTx(ctx, s.pool, func(q *db.Queries) error {
		row, err := q.DocumentLock(ctx, id)
		if err := managed(by, row, err); err != nil {
			return err
		}
		return work(q, row)
	})
}

// SetAccess replaces who may be shown any version of a document, from the next search on.
func (s *Service) SetAccess(ctx context.Context, by identity.Person, id uuid.UUID, edit AccessEdit) error {
	access, err := edit.checked()
	if err != nil {
		return err
	}
	return s.change(ctx, by, id, func(q *db.Queries, row db.Document) error {
		if edit.From != nil {
			if access, err = confirm.Merged(ctx, row.Name, *edit.From, access, Access{row.Roles, row.Attributes}); err != nil {
				return err
			}
		}
		err := q.DocumentSetAccess(ctx, db.DocumentSetAccessParams{ID: id, Roles: append([]string{}, access.Roles...), Attributes: append([]string{}, access.Attributes...)})
		if err != nil {
			return err
		}
		return record(ctx, q, by, "document.access_changed", row, "for "+access.String())
	})
}

// Delete removes a document with all its versions. Traces keep the passages that they were shown.
func (s *Service) Delete(ctx context.Context, by identity.Person, id uuid.UUID) error {
	return s.change(ctx, by, id, func(q *db.Queries, row db.Document) error {
		if err := q.DocumentDelete(ctx, id); err != nil {
			return err
		}
		return record(ctx, q, by, "document.deleted", row, "")
	})
}

// DeleteVersion takes back an upload, so that the version before it is in force again.
func (s *Service) DeleteVersion(ctx context.Context, by identity.Person, id uuid.UUID, n int) error {
	return s.change(ctx, by, id, func(q *db.Queries, row db.Document) error {
		d, err := s.view(ctx, q, row)
		if err != nil {
			return err
		}
		v, err := d.Version(n)
		if err != nil {
			return err
		} else if len(d.Versions) == 1 {
			return fault.Conflict("That is the only version. Delete the document instead.")
		}
		if err := q.VersionDelete(ctx, v.id); err != nil {
			return err
		}
		if err := q.VersionOrder(ctx, id); err != nil {
			return err
		}
		return record(ctx, q, by, "document.version_deleted", row, "version "+v.Label)
	})
}

func record(ctx context.Context, q *db.Queries, by identity.Person, action string, row db.Document, detail string) error {
	return audit.Record(ctx, q, audit.Entry{Tenant: auditTenant(row.Tenant), By: by.Ref(), Action: action, Subject: row.Collection + "/" + row.Name, Detail: detail})
}
