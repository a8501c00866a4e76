package inboxpage

import (
	"encoding/csv"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/people"
	"bridle/internal/run"
	"bridle/internal/value"
	"bridle/internal/view"
	"bridle/web/site"
	"bridle/web/ui"
)

const rowsPerPage = 100

// Rows is one page of a table of calls, which sorts, filters and pages by fetching itself again.
type Rows struct {
	*view.Table
	view.Selection
	// Address serves the rows alone, and with .csv all of them.
	Address string
	// Tickable rows can be left out.
	Tickable bool

	page   int
	chosen []view.Row
}

// RowsOf chooses the rows that a query asks for.
func RowsOf(t *view.Table, address string, query url.Values) Rows {
	r := Rows{Table: t, Address: address, Tickable: query.Has("tick"), Selection: view.Selection{
		Find: query.Get("find"), Unlike: query.Has("unlike"), Sort: query.Get("sort"), Descending: query.Has("down"),
	}}
	r.chosen = t.Select(r.Selection)
	r.page, _ = strconv.Atoi(query.Get("page")) // anything else is the first
	r.page = max(0, min(r.page, (len(r.chosen)-1)/rowsPerPage))
	return r
}

// Serve answers with the page of rows or, for an address that ends in .csv, with all that are chosen.
func (r Rows) Serve(c echo.Context) error {
	if !strings.HasSuffix(c.Path(), ".csv") {
		return site.Fragment(c, http.StatusOK, r.body())
	}
	records := view.Records(r.chosen)
	for _, record := range records {
		for i, cell := range record {
			if _, isNumber := value.OfText(cell).(value.Number); !isNumber {
				record[i] = people.Inert(cell)
			}
		}
	}
	c.Response().Header().Set("Content-Type", "text/csv; charset=utf-8")
	c.Response().Header().Set("Content-Disposition", `attachment; filename="calls.csv"`)
	_, _ = io.WriteString(c.Response(), "\uFEFF") // or Excel guesses another encoding
	return csv.NewWriter(c.Response()).WriteAll(records)
}

func (r Rows) shown() []view.Row {
	return r.chosen[r.page*rowsPerPage : min(len(r.chosen), (r.page+1)*rowsPerPage)]
}

func (r Rows) query() string {
	query := url.Values{}
	for name, text := range map[string]string{"find": r.Find, "sort": r.Sort, "page": strings.TrimPrefix(strconv.Itoa(r.page), "0")} {
		if text != "" {
			query.Set(name, text)
		}
	}
	for name, set := range map[string]bool{"tick": r.Tickable, "unlike": r.Selection.Unlike, "down": r.Descending} {
		if set {
			query.Set(name, "")
		}
	}
	return "?" + query.Encode()
}

func (r Rows) turned(pages int) string {
	r.page += pages
	return r.Address + r.query()
}

func (r Rows) sortedBy(column string) string {
	r.page, r.Sort, r.Descending = 0, column, r.Sort == column && !r.Descending
	return r.Address + r.query()
}

func (r Rows) unfiltered(unlike bool) string {
	r.page, r.Find, r.Selection.Unlike = 0, "", unlike
	return r.Address + r.query()
}

func (r Rows) order(column string) string {
	if r.Sort != column {
		return "none"
	}
	return map[bool]string{false: "ascending", true: "descending"}[r.Descending]
}

func hasSource(row view.Row) bool { return row.Source != nil }
func hasFate(row view.Row) bool   { return row.Fate != "" }

func (r Rows) isNumber(column string) bool {
	return slices.ContainsFunc(r.Numbers, func(s view.Sum) bool { return s.Name == column && s.Total != "" })
}

// positions lists the rows that pass a test, as the field skip holds them.
func positions(rows []view.Row, passes func(view.Row) bool) string {
	var all []string
	for _, row := range rows {
		if passes(row) {
			all = append(all, strconv.Itoa(row.Position))
		}
	}
	return strings.Join(all, ",")
}

// skipped reads the field skip, which a card with a table always sends.
func skipped[T any](form url.Values, rows []T) (left []T, err error) {
	for position := range strings.FieldsFuncSeq(form.Get("skip"), func(r rune) bool { return r == ',' }) {
		n, err := strconv.Atoi(position)
		if err != nil || n < 1 || n > len(rows) {
			return nil, fault.Invalid("There is no row %.20q to leave out.", position)
		}
		left = append(left, rows[n-1])
	}
	return left, nil
}

func fateTone(fate run.Fate) ui.Tone {
	return map[run.Fate]ui.Tone{run.Made: ui.Good, run.RefusedByTool: ui.Bad, run.OutcomeUnknown: ui.Bad, run.NotSent: ui.Warn}[fate]
}

func (p pages) rows(c echo.Context, by identity.Person) error {
	log, approval, err := p.inbox.Open(c.Request().Context(), by, c.Param("id"))
	if err != nil {
		return err
	}
	table := view.TableOf(approval, log.Facts)
	if table == nil {
		return fault.NotFound("table")
	} else if err := log.Err(); err != nil {
		return err
	}
	rows := RowsOf(table, "/inbox/"+approval.ID()+"/rows", c.QueryParams())
	if c.QueryParams().Has("whole") {
		return site.Fragment(c, http.StatusOK, rows.Render())
	}
	return rows.Serve(c)
}

func (c Card) rowsOf(t *view.Table) Rows {
	query := url.Values{}
	if c.editable() {
		query.Set("tick", "")
	}
	return RowsOf(t, "/inbox/"+c.ID()+"/rows", query)
}

func waiting(totals []run.Total) (n int) {
	for _, total := range totals {
		if total.Fate == run.ToBeSent {
			n += total.Count
		}
	}
	return n
}
