package view

import (
	"encoding/csv"
	"strings"

	"bridle/internal/run"
	"bridle/internal/value"
)

// mostTraced is the number of rows up to which each value is marked with its origin.
const mostTraced = 12

// addOrigins says where a table's values came from: for those that are shared, for each in a short table, and for each row.
func (s subject) addOrigins(t *Table) {
	origins := func(r Row, values []Value) {
		given := value.OfText(string(r.given()))
		for i, v := range values {
			c, _ := r.cell(v.Name)
			values[i].Origins = s.wireOrigins(r.Tool, v.Name, c.value, given)
		}
	}
	origins(t.Rows[0], t.Shared)
	if t.Count <= mostTraced {
		for _, r := range t.Rows {
			origins(r, r.Values)
		}
	}
	records := s.records()
	for _, name := range t.Tools {
		column, member := records.key(t.Rows, name)
		for i, r := range t.Rows {
			if c, has := r.cell(column); has && r.Tool == name {
				if found, ok := records.by[recordKey{member, c.text}]; ok {
					t.Rows[i].record, t.Rows[i].From, t.Rows[i].Source = found.Object, found.call.Name, membersOf(found.Object, member)
				}
			}
		}
	}
}

// membersOf returns the simple members of a record, but for the one that its row shows anyway.
func membersOf(record value.Object, but string) (members []Member) {
	const most = 6
	for _, name := range value.Keys(record) {
		if name != but && !isComposite(record[name]) && record[name] != nil && len(members) < most {
			members = append(members, Member{Name: name, Text: value.Cut(value.Plain(record[name]), 80)})
		}
	}
	return members
}

// A recordIndex finds the objects in earlier results by any of their simple members.
type recordIndex struct {
	by      map[recordKey]record
	members map[string]bool
}

type recordKey struct{ member, text string }

type record struct {
	value.Object
	call *run.Call
}

func (s subject) records() recordIndex {
	index := recordIndex{map[recordKey]record{}, map[string]bool{}}
	var walk func(v value.Value, c *run.Call)
	walk = func(v value.Value, c *run.Call) {
		for _, element := range value.ArrayOf(v) {
			walk(element, c)
		}
		for name, member := range value.ObjectOf(v) {
			if isComposite(member) {
				walk(member, c)
			} else if key := (recordKey{name, value.Plain(member)}); index.by[key].call == nil {
				index.by[key], index.members[name] = record{value.ObjectOf(v), c}, true
			}
		}
	}
	for _, result := range s.results() {
		walk(asRecords(result.value), result.Call)
	}
	return index
}

// asRecords reads a text as CSV, as an attached list may be.
func asRecords(result value.Value) value.Value {
	lines, err := csv.NewReader(strings.NewReader(value.TextOf(result))).ReadAll()
	if err != nil || len(lines) < 2 {
		return result
	}
	var records value.Array
	for _, line := range lines[1:] {
		object := value.Object{}
		for i, field := range line {
			object[lines[0][i]] = field
		}
		records = append(records, object)
	}
	return records
}

// key finds the column of a tool's rows, and the member of the records, that match up most of a sample of the rows, each to its own record.
func (index recordIndex) key(rows []Row, tool string) (column, member string) {
	const sampled, mostMembers = 50, 500
	texts := map[string]map[string]bool{}
	for i, n := 0, 0; i < len(rows) && n < sampled; i++ {
		if rows[i].Tool != tool {
			continue
		}
		n++
		for _, c := range rows[i].all {
			if texts[c.name] == nil {
				texts[c.name] = map[string]bool{}
			}
			texts[c.name][c.text] = true
		}
	}
	members, best := value.Keys(index.members), 0
	for _, name := range value.Keys(texts) {
		for _, candidate := range members[:min(len(members), mostMembers)] {
			score := 0
			for text := range texts[name] {
				if index.by[recordKey{candidate, text}].call != nil {
					score += 4
				}
			}
			for _, likely := range []bool{idName.MatchString(name), idName.MatchString(candidate), value.Alike(name, candidate)} {
				if likely && score > 0 {
					score++
				}
			}
			if score > best && (score >= 2*4 || idName.MatchString(name)) { // one amount matches by chance
				column, member, best = name, candidate, score
			}
		}
	}
	return column, member
}
