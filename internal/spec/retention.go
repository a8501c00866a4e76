package spec

import (
	"strings"
	"time"
)

// TenantTraces is the part of a tenant that concerns its traces.
type TenantTraces struct {
	// Retention is how long after its last change a finished task is erased. Unset, it is kept.
	Retention Duration `json:"retention,omitzero"`
	// Mask names the JSON fields whose values only a task's requester and its deciders are shown.
	Mask []string `json:"mask,omitempty"`
}

func (t *TenantTraces) check(c checker) {
	// Someone who writes 6m for six months must not lose everything in six minutes.
	c.need(t.Retention == 0 || time.Duration(t.Retention) >= day, "retention", "give at least 1d; write months in days, as 180d")
	for _, field := range t.Mask {
		c.need(field != "" && field == strings.TrimSpace(field) && !strings.ContainsAny(field, ".*"), "mask",
			"%q is not a field's name; give the name alone, such as card_number, and it is masked at any depth", field)
	}
}
