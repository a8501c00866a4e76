package mcp

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	protocol "github.com/mark3labs/mcp-go/mcp"
)

func (s *server) openHTTP() (*connection, error) {
	headers := map[string]string{}
	for name, content := range s.settings.Headers {
		headers[name] = string(content)
	}
	inner, err := transport.NewStreamableHTTP(s.settings.URL,
		transport.WithHTTPBasicClient(&http.Client{Transport: s.pool.web, CheckRedirect: sameOrigin}),
		transport.WithHTTPHeaders(headers),
		transport.WithHTTPMaxMessageBytes(maxMessageBytes),
		transport.WithHTTPLogger(s.pool.log))
	if err != nil {
		return nil, err
	}
	c := &connection{client: client.NewClient(httpTap{inner})}
	c.end = func() { _ = c.client.Close() } // it only fails to say goodbye
	return c, nil
}

// sameOrigin keeps credentials and identity tokens from following a redirect elsewhere.
func sameOrigin(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > 5 {
		return errors.New("the server redirects to " + next.URL.Scheme + "://" + next.URL.Host + "; register the address that it really has")
	}
	return nil
}

// A roundTripper notes whether a request left, and makes sure that a write leaves only once.
type roundTripper struct {
	shared *http.Transport
	// single gives each write a new connection. Go replays a request with an Idempotency-Key when
	// a reused connection breaks, and a stale one would make an outcome unknown for no reason.
	single *http.Transport
}

func newRoundTripper() *roundTripper {
	shared := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     50 * time.Second,
	}
	single := shared.Clone()
	single.DisableKeepAlives = true
	return &roundTripper{shared, single}
}

func (r *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	e := exchangeOf(request.Context())
	// The notice of a cancelled call shares that call's context, and has no identity.
	if e == nil || request.Header.Get(identityHeader) == "" {
		return r.shared.RoundTrip(request)
	}
	via := r.shared
	var connected atomic.Bool
	if e.write {
		via = r.single
		request = request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
			GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
		}))
		request.GetBody = nil
	}
	response, err := via.RoundTrip(request)
	if err != nil {
		e.unsent = e.write && !connected.Load()
		return nil, err
	}
	e.status = response.StatusCode
	return response, nil
}

// sessionLost reports whether the server has forgotten the session, as after a restart, and so ran nothing.
func (e *exchange) sessionLost(c *connection, err error) bool {
	return errors.Is(err, transport.ErrSessionTerminated) ||
		e.status == http.StatusBadRequest && c.client.GetSessionId() != "" && (e.failure == nil || e.failure.Code != protocol.INVALID_PARAMS)
}
