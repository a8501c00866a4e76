package gate

import (
	"slices"
	"sync"
	"time"

	"bridle/internal/auth"
	"bridle/internal/identity"
	"bridle/internal/tool"
)

// claims end with the intent, so a server that checks them refuses a frozen node's late call.
func claims(request *tool.Request, deadline time.Time) identity.Claims {
	who := request.Requester
	return identity.Claims{
		Issuer: identity.Issuer, Subject: who.ID, Service: who.Service, Audience: request.Tool.Server,
		IssuedAt: time.Now().Unix(), Expires: deadline.Add(time.Second - 1).Unix(),
		Tenant: who.Tenant, Roles: who.Roles, Task: request.Task.String(), Tool: request.Tool.Name,
	}
}

// tokens holds this second's tokens. Claims count in seconds, so a task's quick calls to one tool
// have the same ones, and signing them again would be a tenth of all the work.
type tokens struct {
	mu     sync.Mutex
	second int64
	signed map[tokenKey]token
}

// mostTokens is enough for the tasks that call again within a second. A crowd that calls once each would only fill the map.
const mostTokens = 128

type tokenKey struct {
	task, tool, audience string
	expires              int64
}

type token struct {
	text  string
	roles []string
}

func (t *tokens) sign(keys *auth.Keys, c identity.Claims) (string, error) {
	key := tokenKey{c.Task, c.Tool, c.Audience, c.Expires}
	t.mu.Lock()
	if t.second != c.IssuedAt || len(t.signed) >= mostTokens {
		t.second, t.signed = c.IssuedAt, map[tokenKey]token{}
	}
	signed := t.signed
	known, ok := signed[key]
	t.mu.Unlock()
	if ok && slices.Equal(known.roles, c.Roles) {
		return known.text, nil
	}
	text, err := keys.Sign(c)
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		signed[key] = token{text, c.Roles}
	}
	return text, err
}
