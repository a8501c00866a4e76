package openapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"golang.org/x/net/html/charset"

	"bridle/internal/fault"
	"bridle/internal/httpx"
	"bridle/internal/quota"
	"bridle/internal/source"
	"bridle/internal/source/oauth"
	"bridle/internal/spec"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// Call makes one attempt at a call. settings has its secrets revealed.
func (s *Source) Call(ctx context.Context, settings spec.Server, call *tool.Request) tool.Response {
	entry := s.Use(settings, "")
	defer entry.Done()
	health, tokens := &entry.Connection.health, s.oauth.Tokens(settings, oauth.Person(settings, call))
	if idle := settings.Idle(); idle != "" {
		return source.TurnedAway(tool.Unsent, settings.Name, idle)
	}
	request, err := requestFor(ctx, settings.Resolved(), call)
	if err != nil {
		refusal := source.Failure(tool.Unsent, false, "INVALID_ARGUMENTS: %v. Nothing was sent.", err)
		refusal.Boundary = fault.Model
		return refusal
	}
	attempt, began := &httpx.Attempt{Write: call.Key != ""}, time.Now()
	reply, err := s.send(request, attempt, tokens)
	switch {
	case err == nil:
		defer reply.Body.Close()
		health.Answered(began)
		return oauth.Scrub(attempt, verdict(ctx, settings.Name, attempt, reply, tokens != nil))
	case oauth.NeedsSignIn(attempt, err):
		return tokens.AskToSignIn(call)
	case ctx.Err() == nil:
		health.Failed(source.Cause(err))
	}
	if !attempt.Left || attempt.Status == http.StatusUnauthorized {
		return source.TurnedAway(tool.Unsent, settings.Name, source.Cause(err))
	}
	return source.NoReply(settings.Name, source.Cause(err))
}

func requestFor(ctx context.Context, settings spec.Server, call *tool.Request) (*http.Request, error) {
	var r route
	if json.Unmarshal(call.Tool.Source.Operation.Request, &r) != nil {
		return nil, errors.New("the tool is no longer one of this server's")
	}
	args, err := value.ParseObject(call.Arguments)
	if err != nil {
		return nil, err
	}
	request, err := r.request(ctx, settings, args, call.Key != "")
	if err != nil {
		return nil, err
	}
	setHeaders(request, settings.Headers)
	for name, content := range map[string]string{source.IdentityHeader: call.Identity, source.KeyHeader: call.Key, "Traceparent": call.Traceparent} {
		if content != "" {
			request.Header.Set(name, content)
		}
	}
	return request, nil
}

func setHeaders(request *http.Request, given map[string]spec.Secret) {
	request.Header.Set("Accept", "application/json, */*;q=0.5")
	request.Header.Set("User-Agent", "Bridle")
	for name, content := range given {
		request.Header.Set(name, string(content))
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

// send follows a redirect only with a read, and only within the server. Any other is returned as the reply.
func (s *Source) send(request *http.Request, attempt *httpx.Attempt, tokens *oauth.Tokens) (*http.Response, error) {
	client := http.Client{
		Transport: roundTripper(func(request *http.Request) (*http.Response, error) { return tokens.Send(s.web, attempt, request) }),
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if attempt.Write || httpx.SameOrigin(next, via) != nil {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
	return client.Do(request)
}

// verdict says what a reply means. A write is refused only by a 4xx other than 408; the run itself doubts any refusal of a repeat.
func verdict(ctx context.Context, server string, attempt *httpx.Attempt, reply *http.Response, renews bool) tool.Response {
	status := reply.StatusCode
	if status/100 == 2 {
		return success(ctx, server, attempt.Write, reply)
	}
	said, _ := io.ReadAll(io.LimitReader(reply.Body, quota.Small)) // the status says enough
	text, _ := readable(said, reply.Header)
	why := strings.TrimSpace(fmt.Sprintf("HTTP %d %s %s", status, http.StatusText(status), text))
	if to, err := reply.Location(); err == nil && status/100 == 3 {
		why = fmt.Sprintf("HTTP %d, a redirect to %s://%s%s, which was not followed", status, to.Scheme, to.Host, value.Cut(to.Path, 200))
	}
	var response tool.Response
	switch inDoubt := status/100 != 4 || status == http.StatusRequestTimeout; {
	case status == http.StatusTooManyRequests, status == http.StatusUnauthorized && renews && attempt.Write:
		response = source.TurnedAway(tool.Failed, server, why)
	case inDoubt && attempt.Write:
		return source.Failure(tool.Unknown, false, "SERVER_ERROR: the server %s did not say whether it made the change: %s", server, why)
	default:
		response = source.Failure(tool.Failed, inDoubt && status/100 != 3, "TOOL_ERROR: %s", why)
	}
	response.RetryAfter = httpx.RetryAfter(attempt.Header)
	return response
}

func success(ctx context.Context, server string, write bool, reply *http.Response) tool.Response {
	content, err := readAll(ctx, reply, source.MaxMessageBytes)
	switch {
	case err != nil && write:
		return tool.Response{Status: tool.OK, Boundary: fault.Server, Text: fmt.Sprintf("INVALID_RESULT: the call succeeded, but its result could not be read: %s. Do not repeat it.", source.Cause(err))}
	case errors.Is(err, fault.ErrTooLarge):
		return source.Failure(tool.Failed, false, "TOOL_ERROR: the result could not be read: %v. Ask for less.", err)
	case err != nil:
		return source.NoReply(server, source.Cause(err))
	case len(bytes.TrimSpace(content)) == 0:
		result := value.Object{"status": reply.StatusCode}
		if location := reply.Header.Get("Location"); location != "" {
			result["location"] = location
		}
		return tool.Response{Status: tool.OK, Text: string(value.Encode(result))}
	}
	if strings.HasPrefix(http.DetectContentType(content), "image/") && !utf8.Valid(content) {
		return tool.ImageResponse(string(content))
	}
	text, isText := readable(content, reply.Header)
	if !isText {
		return tool.Response{Status: tool.OK, Text: text, Raw: string(content)}
	}
	return tool.Response{Status: tool.OK, Text: text}
}

// readAll reads a reply's body within a limit, and within the memory that ctx has a claim on.
func readAll(ctx context.Context, reply *http.Response, limit int) ([]byte, error) {
	tooLarge := fault.Refuse(fault.ErrTooLarge, "it is larger than %d MiB", limit>>20)
	if reply.ContentLength > int64(limit) && reply.Request.Method != http.MethodHead {
		return nil, tooLarge
	}
	content, err := io.ReadAll(io.LimitReader(quota.Covering(ctx, reply.Body), int64(limit)+1))
	if len(content) > limit {
		return nil, tooLarge
	}
	return content, err
}

// readable returns a body as a model reads it: JSON without its spaces, other text in UTF-8, and a note for anything else.
func readable(content []byte, header http.Header) (text string, isText bool) {
	kind, parameters, _ := mime.ParseMediaType(header.Get("Content-Type")) // without one, the bytes decide
	if decoding, _ := charset.Lookup(parameters["charset"]); decoding != nil && !utf8.Valid(content) {
		content, _ = decoding.NewDecoder().Bytes(content) // it replaces what it cannot read
	}
	if compact := jsontext.Value(bytes.TrimPrefix(content, []byte("\uFEFF"))); compact.Compact() == nil {
		return string(compact), true
	} else if strings.HasPrefix(kind, "text/") || utf8.Valid(content) && !bytes.Contains(content, []byte{0}) {
		return string(content), true
	}
	return fmt.Sprintf("[%d bytes of %s, kept in the trace]", len(content), cmp.Or(kind, "binary content")), false
}
