package view

import (
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bridle/internal/plan"
	"bridle/internal/run"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A Table shows many calls at once: what they share, what differs, and what stands out.
type Table struct {
	Count   int      `json:"count"`
	Tools   []string `json:"tools"`
	Shared  []Value  `json:"shared" doc:"The values that all rows have."`
	Numbers []Sum    `json:"numbers,omitempty"`
	// Columns is set when the rows are alike enough to stand in columns.
	Columns  []string `json:"columns,omitempty"`
	Unlike   []Row    `json:"unlike,omitempty" doc:"The first rows that are unlike the rest."`
	Unlikely int      `json:"unlike_count,omitzero"`
	Rows     []Row    `json:"rows" doc:"On a card, only the first 50. GET /approvals/{id}/calls has all."`
	// Promise is for the steps of a plan.
	Promise string `json:"promise,omitempty"`
}

// A Row is one call.
type Row struct {
	ID string `json:"id"`
	// Position counts from 1, in the order of sending.
	Position int     `json:"position"`
	Tool     string  `json:"tool"`
	Values   []Value `json:"values" doc:"Those that are not shared."`
	// Source is the record, in an earlier result of the tool From, that the row is about.
	Source  []Member `json:"source,omitempty"`
	From    string   `json:"from,omitempty"`
	Notes   []string `json:"notes,omitempty" doc:"How it is unlike the rest."`
	LeftOut bool     `json:"left_out,omitzero"`
	Fate    run.Fate `json:"fate,omitempty"`
	// Problem is why the call failed or was not sent.
	Problem string `json:"problem,omitempty"`

	all    []cell
	record value.Object
	given  func() []byte
}

type cell struct {
	name  string
	value value.Value
	text  string
}

// A Sum is the total and the range of one number, over all rows.
type Sum struct {
	Name  string `json:"name"`
	Total string `json:"total,omitempty" doc:"Left out for an id."`
	Least string `json:"least"`
	Most  string `json:"most"`
}

func (s Sum) String() string {
	each := "from " + s.Least + " to " + s.Most
	if s.Least == s.Most {
		each = s.Least + " each"
	}
	if s.Total == "" {
		return each
	}
	return s.Total + " in all, " + each
}

// TableOf returns the whole table of a batch, or of a plan's like steps, or nil.
func TableOf(a *run.Approval, f run.Facts) *Table { return newSubject(a, f, true).table() }

// TableOfCalls returns a table of any calls of one task, with what became of each.
func TableOfCalls(calls []*run.Call) *Table {
	rows := make([]Row, len(calls))
	for i, c := range calls {
		rows[i] = rowOf(c, c.Wire())
	}
	return tabulate(rows)
}

func rowOf(c *run.Call, wire []byte) Row {
	row := Row{ID: strconv.Itoa(c.N), Tool: c.Name, Fate: c.Fate(), all: cellsOf("", value.OfText(string(wire)), nil), given: c.Args}
	if c.Result != nil && c.Result.Status != tool.OK && row.Fate != run.LeftOut && row.Fate != run.TurnedDown {
		row.Problem = value.Cut(c.Result.Text, 300)
	}
	return row
}

// cellsOf enters objects but not lists, whose lengths would make rows unlike.
func cellsOf(name string, v value.Value, cells []cell) []cell {
	object, isObject := v.(value.Object)
	if !isObject || len(object) == 0 && name != "" {
		return append(cells, cell{name, v, value.Plain(v)})
	}
	for _, key := range value.Keys(object) {
		cells = cellsOf(strings.TrimPrefix(name+" › "+key, " › "), object[key], cells)
	}
	return cells
}

func (s subject) table() *Table {
	var rows []Row
	for _, call := range s.Rows {
		row := rowOf(s.Run.Task().Call(call.Call), call.Wire)
		if row.LeftOut = s.Skips(call.Call) || call.Repeat && len(s.Votes) == 0; s.State == run.Undecided {
			row.Fate, row.Problem, row.Notes = "", "", s.cautions(call)
		}
		rows = append(rows, row)
	}
	like := s.likeSteps()
	for _, step := range like {
		args, _ := step.Arguments()
		rows = append(rows, Row{ID: step.ID, Tool: step.Tool, all: cellsOf("", args, nil), given: func() []byte { return value.Encode(args) }})
	}
	if rows == nil {
		return nil
	}
	t := tabulate(rows)
	s.addOrigins(t)
	t.findUnlike()
	if like != nil {
		shown := s.step(like[0])
		t.Promise = strings.Replace(shown.Promise, "This call is", "Each call is", 1)
		for _, a := range shown.Arguments {
			if a.Hold == Set {
				t.Shared = append(t.Shared, Value{a.Name, a.Text, a.Origins})
			}
		}
	}
	return t
}

// cautions are what the card of a single call would warn of.
func (s subject) cautions(row run.Row) (notes []string) {
	if row.Beyond != "" {
		notes = append(notes, "It is outside the approved plan: "+row.Beyond+".")
	}
	if t := s.tool(row.Tool); t != nil {
		for _, w := range repeatWarning(s.Run.Task().Written(t.SourceName(), row.Wire)) {
			notes = append(notes, w.Text)
		}
	}
	return notes
}

// fewestLikeSteps is the number of a plan's steps from which a table is easier to read.
const fewestLikeSteps = 4

// likeSteps returns the largest set of a plan's steps that each spell out one write to the same tool.
func (s subject) likeSteps() (largest []plan.Step) {
	if s.Plan == nil {
		return nil
	}
	byTool := map[string][]plan.Step{}
	for _, step := range s.Plan.Steps {
		t := s.tool(step.Tool)
		if _, exact := step.Arguments(); exact && t != nil && step.Effect == tool.Write && step.MaxCalls == 1 && !step.Waived && !step.AsksAgain(t) {
			if byTool[step.Tool] = append(byTool[step.Tool], step); len(byTool[step.Tool]) > max(len(largest), fewestLikeSteps-1) {
				largest = byTool[step.Tool]
			}
		}
	}
	return largest
}

// mostColumns is how many fit beside each other.
const mostColumns = 6

func tabulate(rows []Row) *Table {
	t := &Table{Count: len(rows), Rows: rows, Shared: []Value{}}
	var names []string
	columns := map[string][]cell{}
	for i, row := range rows {
		if rows[i].Position = i + 1; !slices.Contains(t.Tools, row.Tool) {
			t.Tools = append(t.Tools, row.Tool)
		}
		for _, c := range row.all {
			if columns[c.name] == nil {
				names = append(names, c.name)
			}
			columns[c.name] = append(columns[c.name], c)
		}
	}
	shared := map[string]bool{}
	for _, name := range names {
		column := columns[name]
		differs := func(c cell) bool { return c.text != column[0].text || !value.Equal(c.value, column[0].value) }
		if shared[name] = len(rows) > 1 && len(column) == len(rows) && !slices.ContainsFunc(column, differs); shared[name] {
			t.Shared = append(t.Shared, Value{Name: name, Text: column[0].text})
		} else {
			t.Columns = append(t.Columns, name)
		}
		if sum, ok := sumOf(name, column); ok && (sum.Total != "" || !shared[name]) {
			t.Numbers = append(t.Numbers, sum)
		}
	}
	for i, row := range rows {
		rows[i].Values = []Value{}
		for _, c := range row.all {
			if !shared[c.name] {
				rows[i].Values = append(rows[i].Values, Value{Name: c.name, Text: c.text})
			}
		}
	}
	if len(t.Tools) > 1 || len(t.Columns) > mostColumns {
		t.Columns = nil
	}
	return t
}

var (
	idName  = regexp.MustCompile(`(^|[_ -])(?i:ids?|no|number|zip|code|year)$|[a-z]I[Dd]s?$`)
	decimal = regexp.MustCompile(`^-?\d{1,30}\.\d{1,30}$`)
)

// number also reads a decimal in a text, as sums of money are often sent.
func (c cell) number() (*big.Rat, bool) {
	if text, isText := c.value.(string); isText && decimal.MatchString(text) {
		return new(big.Rat).SetString(text)
	}
	return value.Rat(c.value)
}

func sumOf(name string, column []cell) (sum Sum, ok bool) {
	total, places := new(big.Rat), 0
	var least, most *big.Rat
	for _, c := range column {
		n, ok := c.number()
		if !ok {
			return sum, false
		}
		if least == nil || n.Cmp(least) < 0 {
			least, sum.Least = n, c.text
		}
		if most == nil || n.Cmp(most) > 0 {
			most, sum.Most = n, c.text
		}
		needed, _ := n.FloatPrec()
		_, written, _ := strings.Cut(c.text, ".")
		total, places = total.Add(total, n), max(places, needed, min(len(written), 2))
	}
	if sum.Name = name; !idName.MatchString(name) {
		sum.Total = total.FloatString(places)
	}
	return sum, len(column) > 1
}

// Value returns the row's value in a column, if it has one.
func (r Row) Value(name string) (Value, bool) {
	if i := slices.IndexFunc(r.Values, func(v Value) bool { return v.Name == name }); i >= 0 {
		return r.Values[i], true
	}
	return Value{}, false
}

func (r Row) cell(name string) (cell, bool) {
	if i := slices.IndexFunc(r.all, func(c cell) bool { return c.name == name }); i >= 0 {
		return r.all[i], true
	}
	return cell{}, false
}

// Text gives the row's own values on one line.
func (r Row) Text() string {
	words := make([]string, len(r.Values))
	for i, v := range r.Values {
		words[i] = v.Name + ": " + v.Text
	}
	return strings.Join(words, ", ")
}
