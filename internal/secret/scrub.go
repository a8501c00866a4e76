package secret

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"bridle/internal/value"
)

// Redacted stands where a secret was.
const Redacted = "[redacted]"

// A Scrubber removes known secrets from text. The zero Scrubber knows none.
type Scrubber struct{ secrets []string }

var (
	secretName = regexp.MustCompile(`(?i)key|token|secret|pass|pwd|credential|auth|cookie|session|signature|dsn|hook`)
	tokenLike  = regexp.MustCompile(`^[A-Za-z0-9_+=.-][A-Za-z0-9_+=./-]{15,}$`)
)

// shortest keeps a value such as "true" from being cut out of every result.
const shortest = 6

// Add notes a setting. Settings such as a folder or a region are stored like secrets but must stay
// in results, so one counts only if its name or its form marks it as a credential.
func (s *Scrubber) Add(name, content string) {
	if u, err := url.Parse(content); err == nil && u.User != nil {
		password, _ := u.User.Password()
		s.add(password)
	}
	if secretName.MatchString(name) || tokenLike.MatchString(content) && strings.ContainsAny(content, "0123456789") {
		s.add(content)
		if _, credential, schemed := strings.Cut(content, " "); schemed { // "Bearer …"
			s.add(credential)
		}
	}
}

func (s *Scrubber) add(secret string) {
	if len(secret) < shortest {
		return
	}
	quoted := string(value.AppendQuoted(nil, secret))
	inJSON := quoted[1 : len(quoted)-1]
	s.secrets = append(s.secrets, secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), url.QueryEscape(secret))
	// The longest first, so that no part of one is left because another was inside it.
	slices.SortFunc(s.secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	s.secrets = slices.Compact(s.secrets)
}

// Scrub returns text without the secrets.
func (s *Scrubber) Scrub(text string) string {
	for _, secret := range s.secrets {
		text = strings.ReplaceAll(text, secret, Redacted)
	}
	return text
}
