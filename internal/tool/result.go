package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/tool/jq"
	"bridle/internal/value"
)

// An ErrorRule turns one of a source's errors into words that a model can act on.
type ErrorRule struct {
	// Match is a text that the error holds, in any letter case.
	Match string `json:"match"`
	// Say replaces the error.
	Say string `json:"say,omitempty"`
	// Retryable has the harness try a read again by itself. Any other error that matches is terminal.
	Retryable bool `json:"retryable,omitzero"`
}

// resultTimeout ends a result's jq whose few steps are each slow.
const resultTimeout = 5 * time.Second

// Present adapts a response for the model. A write that was made stays OK, whatever becomes of its result.
func (t *Tool) Present(ctx context.Context, response Response, effect Effect) Response {
	presented, _ := t.Explain(ctx, response, effect)
	return presented
}

// Explain is Present, with the cause of an adapter error. The model is not told that, since it can
// quote what the adapter was meant to keep from it.
func (t *Tool) Explain(ctx context.Context, response Response, effect Effect) (Response, error) {
	if response.Status != OK {
		return t.reword(response, effect), nil
	}
	if response.Boundary != "" && StandsForResult(response.Text) {
		return response, nil
	} else if t.Adapter.Result == nil { // else the remark could tell what the adapter takes out
		return t.compact(response).remarked(), nil
	}
	ctx, cancel := context.WithTimeout(ctx, resultTimeout)
	defer cancel()
	shaped, err := value.Parse([]byte(response.Text))
	if err != nil && !errors.Is(err, value.ErrTooMany) {
		shaped, err = response.Text, nil
	}
	if err == nil {
		shaped, err = t.Adapter.Result.Run(ctx, shaped)
	}
	if jq.IsLimit(err) || errors.Is(err, value.ErrTooMany) {
		return response.unusable(effect, fault.Adapter, adapterError, "could not be reshaped: "+err.Error()), err
	} else if err != nil {
		return response.unusable(effect, fault.Adapter, adapterError, "could not be reshaped"), err
	}
	if text, ok := shaped.(string); ok && value.Equal(value.OfText(text), text) { // else its quotes tell it from a number
		return response.reading(text), nil
	}
	return response.reading(string(value.Encode(shaped))), nil
}

// CheckResult holds a structured result to the output schema, and returns why it does not fit, if so.
func (t *Tool) CheckResult(response Response, effect Effect) (Response, error) {
	if t.Output == nil || response.Status != OK || response.Boundary != "" {
		return response, nil
	}
	result := value.OfText(response.Text)
	if _, structured := result.(value.Object); !structured && t.Adapter.Output == nil { // a server's schema speaks only of structured content
		return response, nil
	}
	err := t.Output.Check(result)
	if err == nil {
		return response, nil
	}
	what := "does not fit the tool's output schema"
	if t.Adapter.Result == nil {
		what += fmt.Sprintf(" (%v)", err)
	}
	return response.unusable(effect, fault.Server, invalidResult, what), err
}

var fileArgument = regexp.MustCompile(`(?i)^(file_?)?(paths?|files?|filename|uri)$`)

// compact takes the spaces out of a JSON result, which can nearly halve its tokens. What may be a file's
// content stays as it is, since a model must quote that exactly to edit it.
func (t *Tool) compact(r Response) Response {
	if t.Server == Builtin || !strings.HasSuffix(r.Text, "}") && !strings.HasSuffix(r.Text, "]") ||
		!strings.Contains(r.Text, `": `) && !strings.Contains(r.Text, "\n") && !strings.Contains(r.Text, `\u`) {
		return r
	}
	if root, _ := t.Input.Field(nil); slices.ContainsFunc(root.Names(), fileArgument.MatchString) {
		return r
	}
	if text := jsontext.Value(r.Text); text.Format(jsontext.AllowDuplicateNames(true)) == nil {
		r.Text = string(text)
	}
	return r
}

// RemarkKey is the member under which a result has its Remark.
const RemarkKey = "_text"

// remarked puts the remark first inside the result, which so stays JSON with every path as it was.
func (r Response) remarked() Response {
	if r.Remark == "" {
		return r
	}
	members, isObject := strings.CutPrefix(r.Text, "{")
	if !isObject || gjson.Get(r.Text, RemarkKey).Exists() {
		members = `,"result":` + r.Text + "}"
	} else if strings.TrimSpace(members) != "}" {
		members = "," + members
	}
	return r.reading(`{"` + RemarkKey + `":` + string(value.Encode(r.Remark)) + members)
}

// reading returns r with another text for the model, and keeps the source's for the trace.
func (r Response) reading(text string) Response {
	r.Raw, r.Text, r.Remark = cmp.Or(r.Raw, r.Text), text, ""
	return r
}

func (r Response) unusable(effect Effect, boundary fault.Boundary, code, what string) Response {
	r.Boundary = boundary
	if effect != Read {
		return r.reading(fmt.Sprintf("%s: the call succeeded, but its result %s. Do not repeat it.", code, what))
	}
	r.Status = Failed
	return r.reading(fmt.Sprintf("%s: the result %s. Tell the requester that an admin must mend this tool.", code, what))
}

// reword applies the first rule that matches. No rule touches a write in doubt, which a person must
// judge on what really happened.
func (t *Tool) reword(response Response, effect Effect) Response {
	if len(t.Adapter.Errors) == 0 || response.Status != Failed && (response.Status != Unknown || effect != Read) {
		return response
	}
	said := strings.ToLower(response.Text + "\n" + response.Raw)
	for _, rule := range t.Adapter.Errors {
		if strings.Contains(said, strings.ToLower(rule.Match)) {
			response.Retryable = rule.Retryable && effect == Read
			return response.reading(cmp.Or(rule.Say, response.Text))
		}
	}
	return response
}

const adapterError, invalidResult = "ADAPTER_ERROR", "INVALID_RESULT"

// StandsForResult reports whether a recorded text stands for a result that the source did give.
func StandsForResult(text string) bool {
	return strings.HasPrefix(text, adapterError+": the result") || strings.HasPrefix(text, invalidResult)
}
