// Package openapi makes tools of the operations in an OpenAPI document, and calls them. It never sends a call twice.
package openapi

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"bridle/internal/httpx"
	"bridle/internal/quota"
	"bridle/internal/source"
	"bridle/internal/source/oauth"
	"bridle/internal/spec"
)

// A Source is the source.Remote of servers that an OpenAPI document describes.
type Source struct {
	source.Registry[*api]
	web   httpx.Transports
	oauth *oauth.Service
	// fetching bounds the large documents in memory, and reading lets only one be parsed at a time.
	fetching *quota.Slots
	reading  sync.Mutex
}

// New returns a Source that knows no server yet.
func New(web httpx.Transports, signIns *oauth.Service, fetching *quota.Slots) *Source {
	s := &Source{web: web, oauth: signIns, fetching: fetching}
	s.Open = func(spec.Server, string) *api { return &api{} }
	return s
}

// An api is what is kept of one server's settings.
type api struct {
	health source.Monitor
	last   atomic.Pointer[reading]
}

// Busy implements source.Connection.
func (*api) Busy() bool { return false }

// Close implements source.Connection.
func (*api) Close() {}

// A reading is what one version of a document gave, so that the same version is not parsed again.
type reading struct {
	digest  [sha256.Size]byte
	etag    string
	choices []source.Choice
	listing spec.Listing
	err     error
}

// List reads a server's document, and returns the tools of the operations that are picked.
func (s *Source) List(ctx context.Context, settings spec.Server) (spec.Listing, error) {
	entry := s.Use(settings, "")
	defer entry.Done()
	a, began := entry.Connection, time.Now()
	defer a.health.Listed()
	a.health.SetStale(false)
	r := s.read(ctx, a, settings)
	if r.err != nil {
		a.health.Failed(source.Cause(r.err))
	} else {
		a.health.Answered(began)
	}
	return r.listing, r.err
}

// Choices implements source.Chooser.
func (s *Source) Choices(ctx context.Context, settings spec.Server) ([]source.Choice, error) {
	entry := s.Use(settings, "")
	defer entry.Done()
	r := entry.Connection.last.Load()
	if r == nil {
		r = s.read(ctx, entry.Connection, settings)
	}
	if r.choices == nil {
		return nil, r.err
	}
	return r.choices, nil
}

// Due implements source.Remote.
func (s *Source) Due(settings spec.Server) bool {
	entry := s.Use(settings, "")
	defer entry.Done()
	return entry.Connection.health.Claim()
}

// Health implements source.Remote.
func (s *Source) Health(settings spec.Server) source.Health {
	entry := s.Use(settings, "")
	defer entry.Done()
	return entry.Connection.health.Report()
}

func (s *Source) read(ctx context.Context, a *api, settings spec.Server) *reading {
	claim := s.fetching.Claim()
	defer claim.Release()
	last, r := cmp.Or(a.last.Load(), &reading{}), &reading{}
	text, address := []byte(settings.OpenAPI), &url.URL{}
	if settings.OpenAPI.IsAddress() {
		var err error
		if text, address, r.etag, err = s.fetch(quota.WithClaim(ctx, claim), settings, last.etag); errors.Is(err, errUnchanged) {
			return last
		} else if err != nil {
			return &reading{err: fmt.Errorf("its document cannot be fetched: %s", source.Cause(err))}
		}
	}
	if r.digest = sha256.Sum256(text); r.digest == last.digest {
		return last
	}
	s.reading.Lock()
	defer s.reading.Unlock()
	r.choices, r.listing, r.err = listText(text, address, settings)
	a.last.Store(r)
	return r
}

// listText returns a document's operations even where those that are picked cannot be listed, so that others can be.
func listText(text []byte, address *url.URL, settings spec.Server) (choices []source.Choice, listing spec.Listing, err error) {
	d, err := readDocument(text, address)
	if err != nil {
		return nil, listing, err
	}
	entries, err := d.entries()
	if err != nil {
		return nil, listing, err
	}
	for _, e := range entries {
		choices = append(choices, e.Choice)
	}
	listing, err = d.list(entries, settings)
	return choices, listing, err
}

var errUnchanged = errors.New("the document has not changed")

// fetch returns the document, and the address at which it was found.
func (s *Source) fetch(ctx context.Context, settings spec.Server, etag string) (text []byte, address *url.URL, newTag string, err error) {
	ctx, cancel := context.WithTimeout(ctx, source.ConnectTimeout)
	defer cancel()
	reply, err := s.askFor(ctx, settings, etag)
	if err != nil {
		return nil, nil, "", err
	}
	defer reply.Body.Close()
	switch to, _ := reply.Location(); {
	case reply.StatusCode == http.StatusOK:
		text, err = readAll(ctx, reply, maxDocumentBytes)
		return text, reply.Request.URL, reply.Header.Get("ETag"), err
	case reply.StatusCode == http.StatusNotModified && etag != "":
		err = errUnchanged
	case to != nil:
		err = &httpx.Redirect{To: to}
	case wantsCredentials(reply):
		err = fmt.Errorf("HTTP %d; check the credentials, which are sent only if the document is on the API's own host", reply.StatusCode)
	default:
		err = fmt.Errorf("HTTP %d", reply.StatusCode)
	}
	return nil, nil, "", err
}

// askFor requests the document. Credentials are for the API, and a document is often kept somewhere else. So they go only to
// the API's host or, when it asks for them, to one that is about to say which host that is.
func (s *Source) askFor(ctx context.Context, settings spec.Server, etag string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, string(settings.OpenAPI), nil)
	if err != nil {
		return nil, err
	}
	send := func(headers map[string]spec.Secret, tokens *oauth.Tokens) (*http.Response, error) {
		setHeaders(request, headers)
		if request.Header.Set("Accept", "application/json, application/yaml, */*;q=0.5"); etag != "" {
			request.Header.Set("If-None-Match", etag)
		}
		return s.send(request, &httpx.Attempt{}, tokens)
	}
	var headers map[string]spec.Secret
	base, err := url.Parse(settings.Base())
	own := err == nil && base.Scheme == request.URL.Scheme && strings.EqualFold(base.Host, request.URL.Host)
	if own {
		headers = settings.Resolved().Headers
	}
	reply, err := send(headers, nil)
	if err != nil || !wantsCredentials(reply) || !own && settings.Base() != "" {
		return reply, err
	}
	_ = reply.Body.Close()
	return send(settings.Resolved().Headers, s.oauth.Tokens(settings, ""))
}

func wantsCredentials(reply *http.Response) bool {
	return reply.StatusCode == http.StatusUnauthorized || reply.StatusCode == http.StatusForbidden
}
