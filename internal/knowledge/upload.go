package knowledge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/text/unicode/norm"

	"bridle/db"
	"bridle/internal/auth"
	"bridle/internal/document"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// An Upload is a file, to be a new document or the next version of the one with its name.
type Upload struct {
	// Tenant defaults to the uploader's own.
	Tenant, Collection, Name string
	// Filename gives the format, when Name does not.
	Filename string
	Content  []byte
	// These go before what the file says of itself. Until is the last day in force.
	Version, Effective, Until string
	// A part of Access that is nil stays as it is, so a new version is never more open by accident.
	Access
}

// Stored is what became of an upload.
type Stored struct {
	Document
	Result  string `json:"result" enum:"added,updated,unchanged"`
	Warning string `json:"warning,omitempty"`
}

// Put stores an upload. A file that says the same as the document's newest version changes nothing.
func (s *Service) Put(ctx context.Context, by identity.Person, u Upload) (stored Stored, err error) {
	unsaid := strings.TrimSpace(u.Tenant) == ""
	u.Tenant = cmp.Or(strings.TrimSpace(u.Tenant), by.Tenant)
	if err := cmp.Or(mustManage(by, u.Tenant), checkLabel("the tenant", u.Tenant, 100)); err != nil {
		return stored, err
	}
	now, err := s.config.Live(ctx)
	if err != nil {
		return stored, err
	}
	collection, ok := spec.Find(now.Document.Collections, u.Collection)
	if !ok {
		return stored, fault.Refuse(fault.ErrNotFound, "There is no collection named %.100q. Add it under Admin, Collections.", u.Collection)
	}
	if u.Tenant != spec.EveryTenant && u.Tenant != by.Tenant {
		if err := auth.CheckTenant(ctx, s.queries, u.Tenant, "Nobody is shown the document until there is such a tenant, or a service's customer is of it."); err != nil {
			return stored, err
		}
	}
	d, err := readDraft(ctx, u)
	if err != nil {
		return stored, err
	}
	if unsaid && by.IsOperator() {
		if err := s.refuseDuplicate(ctx, d); err != nil {
			return stored, err
		}
	}
	err = postgres.InTx(ctx, s.pool, func(q *db.Queries) error {
		row, result, err := d.store(ctx, q, collection.SearchLanguage(), by.Ref().Name)
		if err != nil {
			return err
		}
		stored.Result, stored.Warning = result, d.read.Warning
		if stored.Document, err = s.view(ctx, q, row); err != nil || result == "unchanged" && u.Roles == nil && u.Attributes == nil {
			return err
		}
		return record(ctx, q, by, "document."+result, row, fmt.Sprintf("version %s, for %s", stored.Versions[0].Label, stored.Access))
	})
	live.Nudge(s.uploaded)
	return stored, err
}

// refuseDuplicate keeps what may be meant as the next version of a shared document from becoming a second
// document, which would leave the old text in force.
func (s *Service) refuseDuplicate(ctx context.Context, d draft) error {
	holders, err := s.queries.DocumentListTenants(ctx, db.DocumentListTenantsParams{Tenants: []string{d.Tenant, spec.EveryTenant}, Collection: d.Collection, Name: d.Name})
	if slices.Equal(holders, []string{spec.EveryTenant}) {
		return fault.Conflict("Every tenant shares a document of this name. Give the tenant * to add a version to it, or %s for a separate document.", d.Tenant)
	}
	return err
}

// A draft is an upload that has been read and checked.
type draft struct {
	Upload
	read            document.Document
	passages        []document.Passage
	effective, ends *time.Time
	digest          [sha256.Size]byte
}

// NormalName is the name under which a file is kept, however its system spells accents.
func NormalName(name string) string { return norm.NFC.String(strings.TrimSpace(name)) }

var versionPrefix = regexp.MustCompile(`^[vV](\d)`)

func readDraft(ctx context.Context, u Upload) (d draft, err error) {
	u.Name = NormalName(u.Name)
	if err := checkLabel("the document's name", u.Name, 300); err != nil {
		return d, err
	}
	if u.Access, err = u.checked(); err != nil {
		return d, err
	}
	if d.read, err = document.Read(ctx, cmp.Or(u.Filename, u.Name), u.Content); err == nil {
		d.passages, err = d.read.Passages()
	}
	if errors.Is(err, document.ErrTooLarge) {
		return d, fault.Refuse(fault.ErrTooLarge, "The file was refused, because %v.", err)
	} else if err != nil {
		return d, fault.Invalid("The file was refused, because %v.", err)
	}
	u.Version = versionPrefix.ReplaceAllString(cmp.Or(strings.TrimSpace(u.Version), d.read.Version), "$1")
	if err := checkLabel("the version", cmp.Or(u.Version, "1"), 40); err != nil {
		return d, err
	}
	if d.effective, err = parseDate("effective", cmp.Or(u.Effective, d.read.Effective), 0); err != nil {
		return d, err
	}
	if d.ends, err = parseDate("until", cmp.Or(u.Until, d.read.Until), 1); err != nil {
		return d, err
	}
	if d.effective != nil && d.ends != nil && !d.ends.After(*d.effective) {
		return d, fault.Invalid("The document would end before it takes effect.")
	}
	d.Upload, d.digest = u, sha256.Sum256(fmt.Appendf(nil, "%q %q %v %v %q", u.Version, d.read.Title, d.effective, d.ends, d.passages))
	return d, nil
}

// parseDate reads a time, or a day in UTC to which it adds days. It returns nil for no text.
func parseDate(field, text string, days int) (*time.Time, error) {
	if text = strings.TrimSpace(text); text == "" {
		return nil, nil //nolint:nilnil // most documents have no dates
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return new(day.AddDate(0, 0, days)), nil
	}
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return nil, fault.Invalid("Write %s as a date like 2030-12-31, not %.40q.", field, text)
	}
	return new(at.UTC()), nil
}

func (d draft) store(ctx context.Context, q *db.Queries, language, author string) (row db.Document, result string, err error) {
	row, err = q.DocumentEnsure(ctx, db.DocumentEnsureParams{
		ID: uuid.New(), Tenant: d.Tenant, Collection: d.Collection, Name: d.Name, Roles: d.Roles, Attributes: d.Attributes,
	})
	if err != nil {
		return row, "", err
	}
	earlier, err := q.VersionList(ctx, []uuid.UUID{row.ID})
	if err != nil {
		return row, "", err
	}
	n, result := 1, "added"
	if len(earlier) > 0 {
		newest := earlier[0].DocumentVersion
		if n, result = newest.N+1, "updated"; slices.Equal(newest.Digest, d.digest[:]) {
			return row, "unchanged", q.VersionConfirmReading(ctx, newest.ID)
		}
	}
	for _, e := range earlier {
		if v := e.DocumentVersion; State(e.State) == InForce && v.Effective != nil && d.effective != nil && d.effective.Before(*v.Effective) {
			return row, "", fault.Conflict("The file is dated %s, but version %s has been in force since %s. To go back to an older text, delete that version first.",
				d.effective.Format(time.DateOnly), v.Label, v.Effective.UTC().Format(time.DateOnly))
		}
	}
	id, err := q.VersionInsert(ctx, db.VersionInsertParams{
		Document: row.ID, N: n, Label: cmp.Or(d.Version, strconv.Itoa(n)), Title: d.read.Title, Digest: d.digest[:],
		Author: value.Clean(author, 300), Effective: d.effective, EndsAt: d.ends, Passages: len(d.passages),
	})
	if err != nil {
		return row, "", err
	}
	passages, texts := db.PassageInsertParams{Version: id}, []string{}
	for _, p := range d.passages {
		passages.Headings, passages.Bodies = append(passages.Headings, p.Heading), append(passages.Bodies, p.Text)
		texts = append(texts, searchable(inContext(d.read.Title, p.Heading, p.Text)))
	}
	if err := q.PassageInsert(ctx, passages); err != nil {
		return row, "", err
	}
	if err := q.PostingInsert(ctx, db.PostingInsertParams{Version: id, Language: language, Texts: texts}); err != nil {
		return row, "", err
	}
	return row, result, q.VersionOrder(ctx, row.ID)
}

// inContext is a passage as it is indexed: what its title and heading say holds for it too.
func inContext(title, heading, body string) string { return title + "\n" + heading + "\n" + body }
