package document

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A series is one set of a chart's values, with a category for each.
type series struct {
	name          string
	values, sizes points
	// levels are the categories, and then each level of the groups that they are in.
	levels []points
}

// points are texts by their index in a series.
type points map[int]string

// chart reads a chart's titles, its values as a table, and what is written over it.
func (f *officeFile) chart(name string) string {
	var text joined
	var all []*series
	f.read(name, func(root element) {
		from1904, data := false, map[string]*series{}
		for e := range root.descendants() {
			switch e.name {
			case "date1904":
				from1904 = e.on()
			case "title":
				text.add(0, f.shapeText(e, nil))
			case "extLst":
				e.skip()
			case "ser":
				all = append(all, f.series(e, from1904, nil))
			case "data": // the newer kinds, such as a waterfall, keep their values apart
				data[e.attr("id")] = f.series(e, from1904, nil)
			case "series":
				all = append(all, f.series(e, from1904, data))
			}
		}
	})
	text.add(0, f.seriesTable(all).render(&f.draft, false))
	f.read(f.linksOf(name).first("chartUserShapes"), func(root element) { text.add(0, f.shapeText(root, nil)) })
	return text.String()
}

func (f *officeFile) series(e element, from1904 bool, data map[string]*series) *series {
	s := &series{values: points{}, sizes: points{}}
	f.hold(perEntry)
	for part := range e.children() {
		switch part.name {
		case "tx":
			for inner := range part.descendants() {
				if inner.name == "v" {
					text := inner.text()
					s.name = strings.TrimSpace(s.name + " " + oneLine(text))
					f.hold(len(s.name) + perEntry)
				}
			}
		case "cat", "xVal", "strDim":
			s.levels = f.points(part, from1904)
		case "val", "yVal", "numDim":
			s.values = append(f.points(part, from1904), nil)[0]
		case "bubbleSize":
			s.sizes = append(f.points(part, from1904), nil)[0]
		case "dataId":
			if own := data[part.attr("val")]; own != nil {
				s.values, s.levels = own.values, own.levels
			}
		}
	}
	return s
}

// maxLevels is the most levels of categories that are read.
const maxLevels = 10

func (f *officeFile) points(e element, from1904 bool) (levels []points) {
	var format numberFormat
	for inner := range e.descendants() {
		switch inner.name {
		case "formatCode":
			format = parseFormat(inner.text())
		case "extLst":
			inner.skip()
		case "lvl":
			if levels = append(levels, points{}); len(levels) > maxLevels {
				f.fail(errTooDeep)
			} else if code := inner.attr("formatCode"); code != "" {
				format = parseFormat(code)
			}
		case "pt":
			if levels == nil {
				levels = []points{{}}
			}
			if v := format.show(strings.TrimSpace(inner.text()), from1904); f.hold(len(v) + perEntry) {
				levels[len(levels)-1][inner.count("idx")] = v
			}
		}
	}
	return levels
}

// seriesTable has a column for each series, and a row for each category.
func (f *officeFile) seriesTable(all []*series) (t table) {
	rowOf := map[string]int{}
	for x, s := range all {
		t.put(cell{column: 2*x + 1, text: s.name})
		if len(s.sizes) > 0 {
			t.put(cell{column: 2*x + 2, text: s.name + " size"})
		}
		indexes := slices.Collect(maps.Keys(s.values))
		for _, level := range s.levels {
			indexes = slices.AppendSeq(indexes, maps.Keys(level))
		}
		slices.Sort(indexes)
		names := make([]string, len(s.levels))
		for _, i := range slices.Compact(indexes) {
			for n, level := range s.levels {
				if at := len(names) - 1 - n; n == 0 {
					names[at] = level[i]
				} else { // a group is named only at its first category
					names[at] = cmp.Or(level[i], names[at])
				}
			}
			name := strings.Join(names, " ")
			key := fmt.Sprint(i, " ", name)
			// Many series can share their values and a long category, so each use counts.
			if !f.hold(1+(len(name)+len(s.values[i]))/100) || rowOf[key] == 0 && !f.hold(len(name)) {
				return nil
			} else if rowOf[key] == 0 {
				rowOf[key] = len(rowOf) + 1
				t.put(cell{row: rowOf[key], text: name})
			}
			t.put(cell{row: rowOf[key], column: 2*x + 1, text: s.values[i]})
			t.put(cell{row: rowOf[key], column: 2*x + 2, text: s.sizes[i]})
		}
	}
	return t
}
