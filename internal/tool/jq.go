package tool

import (
	"context"
	"errors"
	"reflect"
	"slices"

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

// A Program is a compiled jq expression. It cannot read the environment, files or the clock.
type Program struct{ code *gojq.Code }

// CompileProgram compiles a jq expression.
func CompileProgram(source string) (*Program, error) {
	query, err := gojq.Parse(source)
	if err != nil {
		return nil, err
	}
	if err := restrain(reflect.ValueOf(query)); err != nil {
		return nil, err
	}
	code, err := gojq.Compile(query, gojq.WithFunction(boundedName, 0, 0, bounded))
	if err != nil {
		return nil, err
	}
	return &Program{code}, nil
}

const boundedName = "_bounded"

// bounded passes its input on, unless that is too large.
func bounded(v value.Value, _ []value.Value) value.Value {
	if len(textOf(v)) > maxJQBytes || len(listOf(v)) > maxJQBytes/16 {
		return errJQSize
	}
	return v
}

// restrain checks the size after each operation that can double a value, since forty steps of that
// would use up all memory.
func restrain(node reflect.Value) (err error) {
	switch node.Kind() {
	case reflect.Slice:
		for i := range node.Len() {
			err = errors.Join(err, restrain(node.Index(i)))
		}
	case reflect.Struct:
		for i := range node.NumField() {
			err = errors.Join(err, restrain(node.Field(i)))
		}
	case reflect.Pointer:
		if err = restrain(node.Elem()); node.IsNil() {
			break
		}
		if call, ok := node.Interface().(*gojq.Func); ok && call.Name == "now" {
			return errJQClock
		} else if q, ok := node.Interface().(*gojq.Query); ok {
			bound(q)
		}
	default:
	}
	return err
}

func bound(q *gojq.Query) {
	check := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: boundedName}}}
	if q.Op == gojq.OpUpdateAdd || q.Op == gojq.OpUpdateMul {
		q.Right = &gojq.Query{Left: q.Right, Op: gojq.OpPipe, Right: check}
	} else if grows(q) {
		*q = gojq.Query{Left: new(*q), Op: gojq.OpPipe, Right: check}
	}
}

func grows(q *gojq.Query) bool {
	if term := q.Term; term != nil {
		return term.Str != nil && term.Str.Queries != nil || term.Format != "" ||
			term.Func != nil && slices.Contains([]string{"add", "join", "tojson", "tostring", "flatten", "gsub"}, term.Func.Name)
	}
	return q.Op == gojq.OpAdd || q.Op == gojq.OpMul
}

// fuel is a context that ends after a number of steps: gojq asks for Done at each one.
type fuel struct {
	context.Context //nolint:containedctx // it is a context
	left            int
}

var spent = func() chan struct{} {
	closed := make(chan struct{})
	close(closed)
	return closed
}()

func (f *fuel) Done() <-chan struct{} {
	if f.left--; f.left < 0 {
		return spent
	}
	return f.Context.Done()
}

func (*fuel) Err() error { return errSteps }

// Run returns the program's one output, or an array when it has none or several.
func (p *Program) Run(ctx context.Context, input value.Value) (value.Value, error) {
	steps := min(mostSteps, baseSteps+stepsPerByte*weigh(input, maxJQBytes))
	outputs := value.Array{}
	for results := p.code.RunWithContext(&fuel{ctx, steps}, input); ; {
		output, more := results.Next()
		if !more {
			break
		}
		if err, failed := output.(error); failed {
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
	size := 4 + len(textOf(v))
	for _, element := range listOf(v) {
		if size > limit {
			break
		}
		size += weigh(element, limit-size)
	}
	for name, member := range objectOf(v) {
		if size > limit {
			break
		}
		size += len(name) + weigh(member, limit-size)
	}
	return size
}
