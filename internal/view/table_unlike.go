package view

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"bridle/internal/value"
)

// fewestToCompare is the number of rows from which some can be called unlike the rest.
const fewestToCompare = 5

// findUnlike notes how a few rows differ from nearly all the others.
func (t *Table) findUnlike() {
	if t.Count >= fewestToCompare {
		t.noteRareTraits()
		for _, sum := range t.Numbers {
			t.noteFarNumbers(sum)
		}
	}
	first := map[string]int{}
	for i, r := range t.Rows {
		if same := r.Tool + " " + r.Text(); first[same] == 0 {
			first[same] = r.Position
		} else {
			t.note(i, "It is the same as row %d.", first[same])
		}
		if t.Rows[i].Notes != nil {
			if t.Unlikely++; len(t.Unlike) < 5 {
				t.Unlike = append(t.Unlike, t.Rows[i])
			}
		}
	}
}

func (t *Table) note(i int, format string, args ...any) {
	t.Rows[i].Notes = append(t.Rows[i].Notes, fmt.Sprintf(format, args...))
}

// A trait is something that can be said of a row, as in "Its" + "plan is" + "pro".
type trait struct{ what, is string }

var hostOf = regexp.MustCompile(`^(?:[^@\s]+@|[a-z]+://)([^/?#\s]+)`)

func (r Row) traits() []trait {
	traits := []trait{{"Its tool is", r.Tool}}
	names := make([]string, len(r.all))
	for i, c := range r.all {
		names[i], traits = c.name, append(traits, trait{"Its " + c.name + " is", c.text})
		if host := hostOf.FindStringSubmatch(c.text); host != nil {
			traits = append(traits, trait{"Its " + c.name + " is at", host[1]})
		}
		if r.record != nil {
			has := false
			for _, member := range r.record {
				has = has || !isComposite(member) && value.Plain(member) == c.text || value.Equal(member, c.value)
			}
			// The last space keeps this trait apart from that of the value itself.
			traits = append(traits, trait{"Its " + c.name + " is ", map[bool]string{true: "", false: "not "}[has] + "in its source"})
		}
	}
	traits = append(traits, trait{"It sends", strings.Join(names, ", ")}, trait{"It comes from", cmp.Or(r.From, "no earlier result")})
	for _, name := range value.Keys(r.record) {
		if !isComposite(r.record[name]) {
			traits = append(traits, trait{"In its source, " + name + " is", value.Plain(r.record[name])})
		}
	}
	return traits
}

// noteRareTraits marks the rows that lack what all but a twentieth of the rows, or all but one, have.
func (t *Table) noteRareTraits() {
	traits, counts := make([][]trait, t.Count), map[trait]int{}
	usual, few := map[string]string{}, max(1, t.Count/20)
	for i, r := range t.Rows {
		traits[i] = r.traits()
		for _, own := range traits[i] {
			if counts[own]++; counts[own] >= t.Count-few {
				usual[own.what] = own.is
			}
		}
	}
	for i := range t.Rows {
		for _, own := range traits[i] {
			if is, known := usual[own.what]; known && is != own.is && len(t.Rows[i].Notes) < 3 {
				t.note(i, "%s %s (for the rest: %s).", strings.TrimSpace(own.what), value.Cut(own.is, 80), value.Cut(is, 80))
			}
		}
	}
}

// noteFarNumbers marks a number that lies five times the middle half's width outside it, and is twice its edge or of another sign.
func (t *Table) noteFarNumbers(sum Sum) {
	numbers := map[int]float64{}
	for i, r := range t.Rows {
		if c, has := r.cell(sum.Name); has {
			exact, _ := c.number()
			numbers[i], _ = exact.Float64()
		}
	}
	sorted := slices.Sorted(maps.Values(numbers))
	low, high := sorted[len(sorted)/4], sorted[len(sorted)*3/4]
	if sum.Total == "" || len(sorted) < fewestToCompare {
		return
	}
	for i, n := range numbers {
		reach := 5 * (high - low)
		if far := n > max(high+reach, 2*high) || n < low-reach && n < low/2 || n < 0 && low >= 0; far && t.Rows[i].Notes == nil {
			c, _ := t.Rows[i].cell(sum.Name)
			t.note(i, "Its %s is %s (most are from %s to %s).", sum.Name, c.text, strconv.FormatFloat(low, 'f', -1, 64), strconv.FormatFloat(high, 'f', -1, 64))
		}
	}
}
