// Package model talks to model servers: it encodes a prompt, sends it, and reads the streamed reply.
package model

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"bridle/internal/content"
	"bridle/internal/httpx"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/splice"
	"bridle/internal/value"
)

// A Client sends requests to any model server.
type Client struct {
	web   *http.Client
	wires Wires
}

// Wires holds a Wire for each API.
type Wires map[spec.API]Wire

func (w Wires) of(m spec.Model) Wire { return w[cmp.Or(m.API, spec.Chat)] }

// api has no options of its own. It is in no struct, since the linker could then keep all of OpenAI's API.
var api openai.Client

// NewClient returns a Client that keeps enough connections for thousands of runs.
func NewClient(wires Wires) *Client {
	return &Client{wires: wires, web: &http.Client{CheckRedirect: httpx.SameOrigin, Transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dial,
		TLSHandshakeTimeout: 5 * time.Second,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		WriteBufferSize:     1 << 10, // enough for the headers, and no body would fit
		ReadBufferSize:      1 << 10, // a stream comes in small pieces
		MaxIdleConnsPerHost: 4096,
		IdleConnTimeout:     50 * time.Second,
	}}}
}

// Close drops the idle connections.
func (c *Client) Close() { c.web.CloseIdleConnections() }

// A Request is a recorded body and where it goes.
type Request struct {
	// Model has its key revealed.
	Model spec.Model
	// Body has a slot for each image, which Fetch fills. ImageWeight is the prompt's.
	Body        splice.Body
	Fetch       func(context.Context, content.Part) ([]byte, error)
	ImageWeight int
	// Offers are the tools that the body lists, by which calls written as text are recognised.
	Offers []run.Offer
	// Within, if set, ends the request when its run has no time left.
	Within time.Duration
	// OnText, if set, receives the reply's text as it arrives.
	OnText func(fragment string)

	// mark is where the reply's reasoning may go back to.
	mark mark
}

// longestReply ends a reply that trickles for ever.
const longestReply = time.Hour

var errIdle, errEndless, errOutOfTime = errors.New("idle"), errors.New("endless"), errors.New("out of time")

// Complete makes one attempt at a request. An error has the usage of whatever the model had written.
func (c *Client) Complete(ctx context.Context, request *Request) (*run.Replied, *run.ModelError) {
	sending, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if request.Within > 0 {
		defer time.AfterFunc(request.Within, func() { cancel(errOutOfTime) }).Stop()
	}
	patience, began := request.Model.Patience(), time.Now()
	idle := time.AfterFunc(patience, func() { cancel(errIdle) })
	defer idle.Stop()
	draft := &Draft{Offers: request.Offers, onText: request.OnText, SendBack: value.Object{}}
	reply, err := c.exchange(sending, request, draft, func(done bool) {
		if done { // only the end of the body is left, which lets the connection be used again
			patience = 100 * time.Millisecond
		} else if time.Since(began) > longestReply {
			cancel(errEndless)
		}
		idle.Reset(patience)
	})
	var failure *run.ModelError
	switch {
	case err == nil:
		return reply, nil
	case ctx.Err() != nil || errors.Is(context.Cause(sending), errOutOfTime):
		failure = &run.ModelError{Cause: "The request was ended by Bridle.", Interrupted: true}
	case errors.Is(context.Cause(sending), errIdle):
		failure = retryable("%s sent nothing for %s.", request.Model.BaseURL, request.Model.Patience())
		failure.Silent = true
	case errors.Is(context.Cause(sending), errEndless):
		failure = &run.ModelError{Cause: "the reply had not ended after an hour"}
	default:
		if failure = classify(err, nil, request.Model); request.ImageWeight > 0 && !failure.Retryable && strings.Contains(strings.ToLower(failure.Cause), "image") {
			failure.Cause += " If this model takes no images, an admin can say so under Admin, Models."
		}
	}
	if draft.size()+draft.Usage.Tokens() > 0 {
		failure.Usage = draft.spent(request)
	}
	return nil, failure
}

// carrying gives a request its body, whose images are fetched as it is sent, so that a waiting run holds none of them.
func carrying(ctx context.Context, r *Request) option.Middleware {
	return func(request *http.Request, send option.MiddlewareNext) (*http.Response, error) {
		request.Header.Set("Content-Type", "application/json")
		request.ContentLength, request.GetBody = int64(r.Body.FilledSize()), func() (io.ReadCloser, error) {
			return io.NopCloser(r.Body.Fill(func(image content.Part) ([]byte, error) { return r.Fetch(ctx, image) })), nil
		}
		return send(request)
	}
}

// replayable sends a request again when a kept connection turns out to be closed, as llama.cpp's are after
// each stream. An Idempotency-Key with no value, which is not sent, asks Go for that. Go does not if it finds
// out while it writes the body.
func replayable(request *http.Request, send option.MiddlewareNext) (*http.Response, error) {
	header := http.Header{"Idempotency-Key": nil}
	for name, values := range request.Header {
		if !strings.HasPrefix(name, "X-Stainless-") { // openai-go describes this machine in seven headers, which no server needs
			header[name] = values
		}
	}
	request.Header = header
	if request.GetBody == nil {
		return send(request)
	}
	for tries := 1; ; tries++ {
		request.Body, _ = request.GetBody()
		response, err := send(request)
		if broken, ok := errors.AsType[*net.OpError](err); !ok || broken.Op != "write" && broken.Op != "readfrom" || tries == 3 {
			return response, err
		}
		request = request.Clone(request.Context())
	}
}

// options returns what openai-go needs to reach a model's server. It is not openai.NewClient's,
// which would send OPENAI_API_KEY to whatever address is configured.
func (c *Client) options(m spec.Model, first ...option.Middleware) []option.RequestOption {
	base, query, _ := strings.Cut(m.BaseURL, "?")
	for _, path := range []string{"/", "/chat/completions", "/responses", "/messages", "/embeddings"} {
		base = strings.TrimSuffix(base, path)
	}
	if strings.HasSuffix(base, "/anthropic") || strings.HasSuffix(base, "//api.anthropic.com") { // as Anthropic's own libraries take it
		base += "/v1"
	}
	options := []option.RequestOption{option.WithBaseURL(base), option.WithHTTPClient(c.web), option.WithMaxRetries(0), option.WithMiddleware(append(first, replayable)...)}
	parameters, _ := url.ParseQuery(query) // such as Azure's api-version
	for name := range parameters {
		options = append(options, option.WithQuery(name, parameters.Get(name)))
	}
	for name, content := range c.wires.of(m).Header(m) {
		options = append(options, option.WithHeader(name, content))
	}
	return options
}

func (c *Client) exchange(ctx context.Context, request *Request, draft *Draft, heard func(done bool)) (*run.Replied, error) {
	wire := c.wires.of(request.Model)
	var response *http.Response
	if err := api.Post(ctx, wire.Path(), nil, &response, c.options(request.Model, carrying(ctx, request))...); err != nil {
		return nil, classify(err, response, request.Model)
	}
	defer response.Body.Close()
	reader := wire.Read(draft)
	if err := draft.read(response, reader, heard); err != nil {
		return nil, err
	}
	reader.End()
	return draft.reply(request)
}
