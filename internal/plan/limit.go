package plan

import (
	"slices"
	"strings"

	"bridle/internal/value"
)

// A History is what a run has done under its grant.
type History interface {
	// Used counts the calls that a step has let out.
	Used(step string) int
	Succeeded(step string) bool
	Results(step string) *Results
}

// operand is nil for a value that cannot be read, which validation has ruled out.
func (l Limit) operand() value.Value {
	v, _ := value.Parse(l.Value)
	return v
}

// Source splits the value of a from_step limit.
func (l Limit) Source() (step string, at value.Path) {
	step, rest, _ := strings.Cut(value.TextOf(l.operand()), ".")
	return step, value.ParsePath(rest)
}

// holds reports whether the argument is present and within the limit.
func (l Limit) holds(args value.Object, h History) bool {
	found, whole := value.ParsePath(l.Arg).In(args)
	return whole && !slices.ContainsFunc(found, func(v value.Value) bool { return !l.admits(v, h) })
}

func (l Limit) admits(v value.Value, h History) bool {
	operand, err := value.Parse(l.Value)
	if err != nil {
		return false
	}
	switch l.Rule {
	case Equals:
		return value.Equal(v, operand)
	case OneOf:
		return slices.ContainsFunc(value.ArrayOf(operand), func(choice value.Value) bool { return value.Equal(v, choice) })
	case AtLeast, AtMost:
		number, isNumber := value.Rat(v)
		bound, isBound := value.Rat(operand)
		return isNumber && isBound && (number.Cmp(bound) == 0 || (number.Cmp(bound) > 0) == (l.Rule == AtLeast))
	case Under:
		return isUnder(value.TextOf(v), value.TextOf(operand))
	case FromStep:
		step, at := l.Source()
		return slices.ContainsFunc(h.Results(step).holding(v, at), func(e Evidence) bool { return l.counts(e, v) })
	}
	return false
}

// Admits reports whether arguments are within all of the step's limits.
func (s Step) Admits(args value.Object, h History) bool {
	return !slices.ContainsFunc(s.Limits, func(l Limit) bool { return !l.holds(args, h) })
}
