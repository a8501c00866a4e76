package live

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	channel = "bridle_hints"
	// Hints are gathered and sent outside the transactions that caused them, because NOTIFY inside
	// a transaction makes commits take turns.
	gather = 50 * time.Millisecond
	// perNotice keeps a payload under PostgreSQL's 8,000 bytes.
	perNotice = 150
)

// Relay exchanges hints with the other nodes until ctx ends.
func (h *Hub) Relay(ctx context.Context, pool *pgxpool.Pool) {
	self := rand.Text()
	var sender sync.WaitGroup
	defer sender.Wait()
	sender.Go(func() { h.send(ctx, pool, self) })
	for {
		h.listen(ctx, pool.Config().ConnConfig, self)
		if !Pause(ctx, time.Second) {
			return
		}
	}
}

func (h *Hub) send(ctx context.Context, pool *pgxpool.Pool, self string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.pending:
		}
		h.mu.Lock()
		topics := slices.Collect(maps.Keys(h.outgoing))
		clear(h.outgoing)
		h.mu.Unlock()
		var notices []string
		for chunk := range slices.Chunk(topics, perNotice) {
			words := []string{self}
			for _, topic := range chunk {
				words = append(words, string(topic))
			}
			notices = append(notices, strings.Join(words, " "))
		}
		_, _ = pool.Exec(ctx, "SELECT pg_notify($1, notice) FROM unnest($2::text[]) AS notice", channel, notices) // polling covers a loss
		Pause(ctx, gather)
	}
}

// listen returns when its connection fails. Whatever broke it shows in the log of the node's lease.
func (h *Hub) listen(ctx context.Context, config *pgx.ConnConfig, self string) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, "LISTEN "+channel); err != nil {
		return
	}
	h.mu.Lock()
	for topic := range h.watchers { // anything may have changed while nobody listened
		h.wake(topic)
	}
	h.mu.Unlock()
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return
		}
		if sender, topics, _ := strings.Cut(notice.Payload, " "); sender != self {
			h.mu.Lock()
			for topic := range strings.FieldsSeq(topics) {
				h.wake(Topic(topic))
			}
			h.mu.Unlock()
		}
	}
}

// Pause waits, and reports whether ctx outlasted the wait.
func Pause(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
