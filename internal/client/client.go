// Package client calls a Bridle server's API, for the commands and for tests.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
)

// A Client calls one server as one person.
type Client struct {
	URL, Token string
	// Header is added to every request.
	Header http.Header
}

// A Problem is a refusal by the server.
type Problem struct {
	Status int    `json:"status"`
	Detail string `json:"detail"`
	Errors []struct {
		Message  string `json:"message"`
		Location string `json:"location"`
	} `json:"errors"`
}

func (p *Problem) Error() string {
	text := p.Detail
	for _, e := range p.Errors {
		text += fmt.Sprintf("\n%s: %s", e.Location, e.Message)
	}
	return text
}

// Open makes a call, given as "PUT /config", and returns the reply's body for the caller to close.
func (c Client) Open(ctx context.Context, route, contentType string, body io.Reader) (io.ReadCloser, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(c.URL, "/")+"/api/v1"+path, body)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, c.Header)
	request.Header.Set("Authorization", "Bearer "+c.Token)
	request.Header.Set("Content-Type", contentType)
	response, err := http.DefaultClient.Do(request)
	if transport, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("no answer from Bridle at %s: %w", c.URL, transport.Err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response.Body, nil
	}
	defer response.Body.Close()
	problem := &Problem{Status: response.StatusCode, Detail: c.URL + " answered " + response.Status}
	_ = json.UnmarshalRead(response.Body, problem) // a proxy's page leaves the words above
	return nil, problem
}

// Raw makes a call with bytes, and returns the reply's.
func (c Client) Raw(ctx context.Context, route, contentType string, body []byte) ([]byte, error) {
	reply, err := c.Open(ctx, route, contentType, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	return io.ReadAll(reply)
}

// Fields is a request's body.
type Fields map[string]any

// Call makes a call with JSON, and decodes the reply.
func Call[Out any](ctx context.Context, c Client, route string, in Fields) (out Out, err error) {
	var body []byte
	if in != nil {
		if body, err = json.Marshal(in); err != nil {
			return out, err
		}
	}
	if body, err = c.Raw(ctx, route, "application/json", body); err != nil {
		return out, err
	}
	err = json.Unmarshal(body, &out)
	return out, err
}
