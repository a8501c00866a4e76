package httpx

import (
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// Transports send the requests of tools' calls.
type Transports struct {
	Shared *http.Transport
	// single gives each write a new connection. Go replays a request with an Idempotency-Key when
	// a reused connection breaks, and a stale one would make an outcome unknown for no reason.
	single *http.Transport
}

// NewTransports returns some with no connection yet.
func NewTransports() Transports {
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
	return Transports{shared, single}
}

// An Attempt is what was seen of one attempt at a call.
type Attempt struct {
	// Write asks for a request that nothing will send again.
	Write bool
	// Left is false only while it is certain that no request has reached the server.
	Left bool
	// Sent is the last request that got a Status, and Header is that answer's.
	Sent   *http.Request
	Status int
	Header http.Header
	// Bearer is the access token that went with it.
	Bearer string
}

// Send makes one request of an attempt, notes whether it left, and makes sure that a write leaves only once.
func (t Transports) Send(a *Attempt, request *http.Request) (*http.Response, error) {
	via := t.Shared
	var connected atomic.Bool
	if a.Write {
		via = t.single
		request = request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
			GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
		}))
		request.GetBody = nil
	}
	response, err := via.RoundTrip(request)
	if err != nil {
		network, _ := errors.AsType[*net.OpError](err)
		a.Left, a.Status = a.Left || connected.Load() || !a.Write && (network == nil || network.Op != "dial"), 0
		return nil, err
	}
	a.Left, a.Status, a.Sent, a.Header = true, response.StatusCode, request, response.Header
	return response, nil
}
