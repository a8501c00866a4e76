package spec

import "time"

// ByRequester is the rule under which the person who asked also approves.
const ByRequester = "requester"

// An Approval says who must agree, and how long they have.
type Approval struct {
	By    string   `json:"by,omitempty"`
	Roles []string `json:"roles,omitempty"`
	// Count is how many different people must agree.
	Count        int      `json:"count,omitzero"`
	NotRequester bool     `json:"not_requester,omitzero"`
	ExpiresAfter Duration `json:"expires_after,omitzero"`
	RemindAfter  Duration `json:"remind_after,omitzero"`
}

// DefaultExpiry is how long an approval waits unless its rule says otherwise.
const DefaultExpiry = 7 * day

func (a *Approval) check(c checker) {
	if a == nil {
		return
	}
	c.need(a.By == "" || a.By == ByRequester, "approval/by", "give %q, or use roles", ByRequester)
	c.need(a.By == "" || len(a.Roles) == 0, "approval", "give either by or roles")
	c.need(len(a.Roles) > 0 || a.Count <= 1 && !a.NotRequester, "approval", "count and not_requester need roles")
	c.need(a.Count >= 0 && a.Count <= 20, "approval/count", "give a number from 1 to 20")
	c.need(a.RemindAfter == 0 || time.Duration(a.RemindAfter) >= time.Second, "approval/remind_after", "give at least 1s")
}
