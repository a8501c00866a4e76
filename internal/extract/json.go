package extract

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/value"
)

// maxStarts bounds the search, which is quadratic in a reply made of opening brackets.
const maxStarts = 200

// JSON returns the last value in a reply that passes the check or, if none does, why the largest does not.
func JSON(reply string, check func(value.Value) error) (found jsontext.Value, err error) {
	if whole, err := value.Parse([]byte(reply)); err == nil {
		return value.Encode(whole), check(whole)
	}
	err = errors.New("the reply holds no valid JSON")
	largest := 0
	for range maxStarts {
		start := strings.IndexAny(reply, "{[")
		if start < 0 {
			break
		}
		raw, syntax := jsontext.NewDecoder(strings.NewReader(reply[start:])).ReadValue()
		length := len(raw)
		if broken, ok := errors.AsType[*jsontext.SyntacticError](syntax); ok {
			length = int(broken.ByteOffset) // what lies inside a broken value is not the result
		}
		reply = reply[start+max(1, length):]
		v, problem := value.Parse(raw)
		if syntax != nil {
			problem = syntax
		} else if problem == nil {
			problem = check(v)
		}
		if problem == nil {
			found = value.Encode(v)
		} else if length > largest {
			largest, err = length, problem
		}
	}
	if found != nil {
		return found, nil
	}
	return nil, err
}
