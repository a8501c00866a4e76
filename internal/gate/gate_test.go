package gate_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"
	"go.uber.org/goleak"

	"bridle/db"
	"bridle/internal/auth"
	"bridle/internal/gate"
	"bridle/internal/spec"
	. "bridle/internal/testkit"
	"bridle/internal/tool"
)

func TestMain(m *testing.M) { Main(m) }

// A caller is a source that a test writes.
type caller func(context.Context, spec.Server, *tool.Request) tool.Response

func (c caller) Call(ctx context.Context, server spec.Server, request *tool.Request) tool.Response {
	return c(ctx, server, request)
}

// inBubble gives a story a committed intent, and a way to invoke it against a source.
func inBubble(t *testing.T, story func(s *Stores, invoke func(caller) tool.Response)) {
	url := Database(t)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	synctest.Test(t, func(t *testing.T) {
		s := OpenStores(t, url)
		keys, err := auth.OpenKeys(t.Context(), s.Pool, s.Box)
		OK(t, err)
		_, intent := s.Intend()
		story(s, func(source caller) tool.Response {
			return (&gate.Gate{Config: s.Config, Keys: keys, Hub: s.Hub, Queries: db.New(s.Pool), Sources: source}).Invoke(t.Context(), intent)
		})
	})
}

func never(t *testing.T) caller {
	return func(context.Context, spec.Server, *tool.Request) tool.Response {
		t.Error("the call was sent")
		return tool.Response{}
	}
}

func TestG4TheSourceIsToldWhoAsksUntilTheIntentsDeadline(t *testing.T) {
	inBubble(t, func(s *Stores, invoke func(caller) tool.Response) {
		claims := invoke(func(_ context.Context, _ spec.Server, request *tool.Request) tool.Response {
			payload, _ := base64.RawURLEncoding.DecodeString(strings.Split(request.Identity, ".")[1])
			return tool.Response{Status: tool.OK, Text: gjson.GetBytes(payload, "[sub,aud,exp]").Raw}
		}).Text
		Equal(s.T, claims, fmt.Sprintf(`[%q,"shop",%d]`, s.Admin.ID, time.Now().Add(30*time.Second).Unix()))
	})
}

func TestACallEndsAtItsDeadlineAndIsNotSentAfterIt(t *testing.T) {
	inBubble(t, func(s *Stores, invoke func(caller) tool.Response) {
		began := time.Now()
		response := invoke(func(ctx context.Context, _ spec.Server, _ *tool.Request) tool.Response {
			<-ctx.Done()
			return tool.Response{Status: tool.Unknown}
		})
		Equal(s.T, response.Text, "TIMEOUT: shop_look gave no result within 30s.")
		Equal(s.T, time.Since(began), 30*time.Second)
		Equal(s.T, invoke(never(s.T)).Status, tool.Unsent)
	})
}

func TestCredentialsAreCurrentAndNeverComeBack(t *testing.T) {
	inBubble(t, func(s *Stores, invoke func(caller) tool.Response) {
		s.Apply(`servers: [{name: shop, url: "http://shop.example", headers: {X-Api-Key: a-newer-secret-key}}]`)
		response := invoke(func(_ context.Context, server spec.Server, _ *tool.Request) tool.Response {
			Equal(s.T, server.Headers["X-Api-Key"], "a-newer-secret-key")
			return tool.Response{Status: tool.OK, Text: "You sent a-newer-secret-key."}
		})
		Contains(s.T, response.Text, "You sent")
		Lacks(s.T, response.Text+response.Raw, "newer")
	})
}

func TestACallOverItsRateLimitIsNotSent(t *testing.T) {
	inBubble(t, func(s *Stores, invoke func(caller) tool.Response) {
		s.Apply(`tools: [{source: shop/look, effect: read, rate_limit: {calls: 1, per: 1h}}]`)
		invoke(func(context.Context, spec.Server, *tool.Request) tool.Response { return tool.Response{Status: tool.OK} })
		Contains(s.T, invoke(never(s.T)).Text, "RATE_LIMITED")
	})
}
