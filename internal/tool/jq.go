package tool

import (
	"context"
	"errors"
	"time"

	"github.com/itchyny/gojq"

	"bridle/internal/value"
)

const jqTimeout = time.Second

// A Program is a compiled jq expression. It cannot read the environment or files.
type Program struct{ code *gojq.Code }

// CompileProgram compiles a jq expression.
func CompileProgram(source string) (*Program, error) {
	query, err := gojq.Parse(source)
	if err != nil {
		return nil, err
	}
	code, err := gojq.Compile(query)
	return &Program{code}, err
}

// Run returns the program's one output, or an array when it has none or several.
func (p *Program) Run(ctx context.Context, input value.Value) (value.Value, error) {
	ctx, cancel := context.WithTimeout(ctx, jqTimeout)
	defer cancel()
	outputs := value.Array{}
	for results := p.code.RunWithContext(ctx, input); ; {
		output, more := results.Next()
		if !more {
			break
		}
		if err, failed := output.(error); failed {
			if errors.Is(err, context.DeadlineExceeded) {
				err = errors.New("the jq expression ran for more than a second")
			}
			return nil, err
		}
		outputs = append(outputs, output)
	}
	if len(outputs) == 1 {
		return outputs[0], nil
	}
	return outputs, nil
}
