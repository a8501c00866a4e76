package admin

import (
	"context"
	"errors"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/time/rate"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/spec"
)

// record notes in the configuration how a listing differs from the accepted one, so that every node
// holds the same tools back. It accepts only a server's first. A check that nobody asked for has a pace,
// and ignores a held text that changes again, so that a restless server cannot flood the history.
func (s *Service) record(ctx context.Context, server spec.Server, listing spec.Listing, pace *rate.Limiter) error {
	for {
		now, err := s.Config.Live(ctx)
		if err != nil {
			return err
		}
		if current, _ := spec.Find(now.Document.Servers, server.Name); current.Address() != server.Address() {
			return nil
		}
		next := listing
		if accepted, known := now.Listings[server.Name]; known {
			next = accepted.Against(listing)
			same := func(a, b spec.Drift) bool {
				return a.Tool == b.Tool && a.Kind == b.Kind && (pace != nil || a.Digest() == b.Digest())
			}
			if slices.EqualFunc(accepted.Drifts(), next.Drifts(), same) || pace != nil && !pace.Allow() {
				return nil
			}
		}
		change := spec.Change{Base: now.Revision, Listings: map[string]spec.Listing{server.Name: next}}
		if _, err = s.Config.Change(ctx, identity.Ref{Key: "bridle", Name: "Bridle"}, change); !errors.Is(err, fault.ErrConflict) {
			return err
		}
	}
}

// A DefinitionChange is something that a server now says differently, and that waits for an admin.
type DefinitionChange struct {
	Tool       string         `json:"tool" doc:"The server's name for it; empty for the server's instructions."`
	Kind       spec.DriftKind `json:"kind" enum:"reworded,changed,new,gone"`
	Difference string         `json:"difference" doc:"A unified diff."`
	Digest     string         `json:"digest"`
}

// DefinitionChanges lists those of one server.
func (s *Service) DefinitionChanges(ctx context.Context, by identity.Person, name string) (changes []DefinitionChange, err error) {
	now, _, err := s.server(ctx, by, name)
	if err != nil {
		return nil, err
	}
	for _, d := range now.Listings[name].Drifts() {
		difference := udiff.Unified("accepted", "offered", indented(d.Before), indented(d.After))
		changes = append(changes, DefinitionChange{d.Tool, d.Kind, now.Scrubber.Scrub(difference), d.Digest()})
	}
	return changes, nil
}

func indented(definition jsontext.Value) string {
	if definition == nil {
		return ""
	}
	indented := definition.Clone()
	_ = indented.Indent(jsontext.WithIndent("  ")) // it is valid JSON
	return string(indented) + "\n"
}

// AcceptDefinitions takes in the changes with these digests: all of them, or none if one is no longer as it was shown.
func (s *Service) AcceptDefinitions(ctx context.Context, by identity.Person, name string, digests []string) (ServerStatus, error) {
	now, server, err := s.server(ctx, by, name)
	if err != nil {
		return ServerStatus{}, err
	}
	listing := now.Listings[name]
	chosen := slices.DeleteFunc(listing.Drifts(), func(d spec.Drift) bool { return !slices.Contains(digests, d.Digest()) })
	if len(digests) == 0 {
		return ServerStatus{}, fault.Invalid("Give the digests of the changes to accept.")
	} else if len(chosen) != len(slices.Compact(slices.Sorted(slices.Values(digests)))) {
		return ServerStatus{}, fault.Conflict("The server's definitions are no longer those that you were shown. Look at them again.")
	}
	_, err = s.Apply(ctx, by, spec.Change{Base: now.Revision, Listings: map[string]spec.Listing{name: listing.Accepting(chosen)}})
	// The decision is bound to the digests, so a revision made meanwhile, as by a routine check, need not undo it.
	if latest, _ := s.Config.Live(ctx); errors.Is(err, fault.ErrConflict) && latest != nil && latest.Revision != now.Revision {
		return s.AcceptDefinitions(ctx, by, name, digests)
	}
	return s.status(s.Config.Known(), server), err
}
