// Package jq runs jq expressions within bounds on steps and memory.
package jq

import (
	"context"
	"errors"
	"reflect"

	"github.com/itchyny/gojq"

	"bridle/internal/value"
)

// The limits of a jq expression. Steps are counted, not timed, so that a busy node decides as an idle one does.
const (
	baseSteps    = 200_000
	stepsPerByte = 20
	mostSteps    = 20_000_000
	maxJQBytes   = 16 << 20
)

var (
	errSteps   = errors.New("the jq expression does not end, or takes too many steps")
	errJQSize  = errors.New("the jq expression makes a value larger than 16 MiB")
	errJQClock = errors.New("a jq expression cannot read the clock")
)

// IsLimit tells the errors that quote nothing of the input.
func IsLimit(err error) bool {
	return errors.Is(err, errSteps) || errors.Is(err, errJQSize) || errors.Is(err, errJQMemory)
}

// A Program is a compiled jq expression. It cannot read the environment, files or the clock.
type Program struct{ code *gojq.Code }

// Compile compiles a jq expression.
func Compile(source string) (*Program, error) {
	query, err := gojq.Parse(source)
	if err != nil {
		return nil, err
	}
	if err := restrain(reflect.ValueOf(query)); err != nil {
		return nil, err
	}
	code, err := gojq.Compile(query, guards...)
	if err != nil {
		return nil, err
	}
	return &Program{code}, nil
}

// stepLimit is a context that ends after a number of steps: gojq asks for Done at each one.
type stepLimit struct {
	context.Context //nolint:containedctx // it is a context
	left            int
}

var spent = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

func (s *stepLimit) Done() <-chan struct{} {
	if s.left--; s.left < 0 {
		return spent
	}
	return s.Context.Done()
}

func (*stepLimit) Err() error { return errSteps }

// Run returns the program's one output, or an array when it has none or several.
func (p *Program) Run(ctx context.Context, input value.Value) (value.Value, error) {
	steps := min(mostSteps, baseSteps+stepsPerByte*weigh(input, maxJQBytes))
	outputs := value.Array{}
	for results := p.code.RunWithContext(&stepLimit{ctx, steps}, input, &meter{mostMade}); ; {
		output, more := results.Next()
		if !more {
			break
		}
		if err, failed := output.(error); failed && IsLimit(err) {
			return nil, err
		} else if failed {
			return nil, errors.New(value.Cut(err.Error(), 300))
		}
		outputs = append(outputs, output)
	}
	if weigh(outputs, maxJQBytes) > maxJQBytes {
		return nil, errJQSize
	}
	var whole value.Value = outputs
	if len(outputs) == 1 {
		whole = outputs[0]
	}
	return value.Parse(value.Encode(whole)) // jq has number types of its own
}

// weigh roughly counts v's bytes, and stops past the limit: parts can be shared, so a small value can spell a vast one.
func weigh(v value.Value, limit int) int {
	size := 4 + len(value.TextOf(v))
	for _, element := range value.ArrayOf(v) {
		if size > limit {
			break
		}
		size += weigh(element, limit-size)
	}
	for name, member := range value.ObjectOf(v) {
		if size > limit {
			break
		}
		size += len(name) + weigh(member, limit-size)
	}
	return size
}
