package spec

import (
	"maps"
	"slices"

	"bridle/internal/tool"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

// A Change renames some items, removes some, creates or replaces others, and accepts servers' listings, in that order.
type Change struct {
	Rename   []Rename
	Remove   []Ref
	Put      Document
	Listings map[string]Listing
	// From, if set, is the revision that the change was made from. What others have changed since then stands.
	From int64
	// Base, if set, is the only revision to which the change may be made.
	Base int64
	// Unknown names the secrets, as "models/default/api_key", whose stored values are not those that the change means.
	// Secrets gives values by those names.
	Unknown []string
	Secrets map[string]Secret
	// Override is the reason for which the change goes live without the scenarios that an agent requires.
	Override string
	// Note says why, and leads the revision's summary.
	Note string

	// overtaken holds the items of Put that someone has removed meanwhile. They keep their places, by which problems are located.
	overtaken []Ref
}

// Puts lists the items that the change creates or replaces.
func (c *Change) Puts() []Ref {
	return slices.DeleteFunc(c.Put.Refs(), func(ref Ref) bool { return slices.Contains(c.overtaken, ref) })
}

// Apply returns what base and its secrets become under a change, or all that is wrong with the result.
// A problem's field points into change.Put where it can.
func Apply(base Snapshot, secrets Secrets, change Change, builtins []tool.Tool) (Snapshot, Secrets, error) {
	base, secrets, _, err := base.Renamed(change.Rename, secrets, builtins)
	if err != nil {
		return base, secrets, err
	}
	next := Snapshot{Format: snapshotFormat, Document: base.Document.Clone(), Listings: map[string]Listing{}}
	put := change.Put.Clone()
	for _, ref := range change.Remove {
		if err := next.Document.Remove(ref); err != nil {
			return base, secrets, err
		}
	}
	next.Document.put(&put, change.overtaken)
	next.keepListings(base, change.Listings)
	next.Document.supply(change.Secrets)

	v := &validation{config: Compile(0, next, builtins), put: &put}
	v.checkDuplicates()
	for ref, it := range next.Document.all() {
		it.check(v.checkerOf(ref))
	}
	if problems := change.stillNeeded(base, v.broken, builtins); problems != nil {
		return base, secrets, problems
	}
	change.checkNewNames(v)
	kept, missing := next.Document.seal(v, secrets, value.Without(change.Unknown, value.Keys(change.Secrets)))
	if problems := yamldoc.Problems(slices.Clip(v.problems)); len(problems) > len(missing) {
		return base, secrets, problems
	} else if len(missing) > 0 {
		return base, secrets, &MissingSecrets{missing, problems}
	}
	return next, kept, nil
}

// stillNeeded names the removals that break other items. What those then lack would only hide the cause.
func (c *Change) stillNeeded(base Snapshot, broken []Ref, builtins []tool.Tool) (problems yamldoc.Problems) {
	if len(broken) == 0 {
		return nil
	}
	before := Compile(0, base, builtins)
	for _, ref := range c.Remove {
		var users []string
		for _, use := range before.Uses(ref) {
			if slices.Contains(broken, use.By) && !slices.Contains(users, use.By.Words()) {
				users = append(users, use.By.Words())
			}
		}
		if users != nil {
			problems = append(problems, yamldoc.Problem{Message: value.Capital(ref.Words()) + " is needed by " + listOfNames(users) + ". Change or remove what needs it first."})
		}
	}
	return problems
}

// checkNewNames is for an adapter that a change renames and does not put, whose name is otherwise left unchecked.
func (c *Change) checkNewNames(v *validation) {
	for _, r := range c.Rename {
		if t, ok := Find(v.config.Document.Tools, r.To); ok && r.Section == "tools" && !v.put.has(r.Inverse().Ref) {
			t.checkName(checker{v, r.Inverse().Ref, 0})
		}
	}
}

// keepListings drops the listing of a server that now stands for another program or address, so that its next is
// accepted as its first. One with changes that wait for an admin stays: they would be accepted unseen.
func (s *Snapshot) keepListings(base Snapshot, accepted map[string]Listing) {
	maps.Copy(s.Listings, base.Listings)
	for _, old := range base.Document.Servers {
		if now, kept := Find(s.Document.Servers, old.Name); !kept || now.Address() != old.Address() && base.Listings[old.Name].Offered == nil {
			delete(s.Listings, old.Name)
		}
	}
	for name, listing := range accepted {
		if _, ok := Find(s.Document.Servers, name); ok {
			s.Listings[name] = listing
		}
	}
}
