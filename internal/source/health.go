package source

import (
	"sync"
	"time"

	"bridle/internal/spec"
)

const (
	// ListEvery catches the changes that a server does not announce.
	ListEvery = time.Minute
	// After a failure the wait doubles, up to these: for a check, and for a call, which someone is waiting for.
	longestCheckWait = 30 * time.Second
	longestCallWait  = time.Second
)

// Health is what a node has seen of a server.
type Health struct {
	// Checked is when the server was last tried, and Error why that failed, if it did.
	Checked time.Time
	Error   string
	// LastError stays after the server has recovered.
	LastError   string
	LastErrorAt time.Time
	// Latency is that of the last request that was answered.
	Latency time.Duration
	Stderr  string
	// Transport and Version are those of the present connection.
	Transport spec.Transport
	Version   string
}

// A Monitor keeps a server's Health, and decides from it when to try the server next.
type Monitor struct {
	mu     sync.Mutex
	health Health
	// failures counts those since the server last did well for a while.
	failures       int
	listedAt       time.Time
	stale, claimed bool
}

// Report returns the Health as it stands.
func (m *Monitor) Report() Health {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.health
}

// Answered notes an answer to a request that was sent at began.
func (m *Monitor) Answered(began time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.health.Checked, m.health.Error = time.Now(), ""
	m.health.Latency = m.health.Checked.Sub(began)
}

// Failed notes a failure, after which the tools are listed again.
func (m *Monitor) Failed(why string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.health.LastErrorAt) > ListEvery+longestCheckWait {
		m.failures = 0
	}
	m.health.Checked, m.health.Error, m.stale = time.Now(), why, true
	m.health.LastError, m.health.LastErrorAt = m.health.Error, m.health.Checked
	m.failures++
}

// SetStale says whether the tools must be listed again.
func (m *Monitor) SetStale(stale bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stale = stale
}

// Listed notes the end of a listing, whether or not it failed.
func (m *Monitor) Listed() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listedAt, m.claimed = time.Now(), false
}

// Claim reports whether a listing is due, and then leaves it to the caller until Listed.
func (m *Monitor) Claim() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	age := time.Since(m.listedAt)
	due := !m.claimed && (m.stale && age > time.Second || age > ListEvery) && m.backoff(longestCheckWait) <= 0
	m.claimed = m.claimed || due
	return due
}

// ConnectDelay is how long to wait before connecting.
func (m *Monitor) ConnectDelay() time.Duration {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.backoff(longestCallWait)
}

func (m *Monitor) backoff(longest time.Duration) time.Duration {
	const doublings = 6
	return time.Until(m.health.LastErrorAt.Add(longest >> max(0, doublings-m.failures)))
}
