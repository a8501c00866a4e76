package knowledge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"bridle/db"
	"bridle/internal/citation"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/value"
)

const (
	gatheredPassages = 8
	recalledFacts    = 30
	gatherTimeout    = 30 * time.Second
)

// A Need is what a run wants evidence for.
type Need struct {
	Requester identity.Person
	// Agent is as the run pinned it. Of that and its Live self, the stricter holds.
	Agent *spec.CompiledAgent
	Live  *spec.Config
	// Background is what the Brief leans on, such as the turn before.
	Brief, Background string
	Trial             *run.Trial
}

// Gather finds a run's evidence. If that fails the run goes on without, and is told so.
func (s *Service) Gather(ctx context.Context, need Need) (gathered run.Gathered) {
	ctx, cancel := context.WithTimeout(ctx, gatherTimeout)
	defer cancel()
	wanted := query{
		reader: ReaderOf(need.Requester), collections: collectionsOf(need.Agent, need.Live),
		question: need.Brief, background: need.Background, most: gatheredPassages,
	}
	find := s.findLive
	if need.Trial != nil {
		find = s.findSamples
	}
	facts, found, err := find(ctx, need, wanted)
	if gathered.Note = found.Note; err != nil {
		s.log.Warn("evidence could not be gathered", "agent", need.Agent.Name, "error", err)
		gathered.Note = "The search failed, so there may be documents or memory that are not shown."
		if _, cause := errors.AsType[*fault.Refusal](err); cause {
			gathered.Note += " " + err.Error()
		}
	}
	for _, passages := range [][]citation.Passage{facts, found.Passages} {
		for i := range passages {
			passages[i].Text = s.config.Known().Scrubber.Scrub(passages[i].Text)
		}
	}
	// A token is about four bytes, so this is a quarter of the window. Memory may take a third of it.
	m, _ := need.Live.Document.Model(need.Agent.Model)
	room := m.Window()
	if live := need.Live.Agent(need.Agent.Name); need.Agent.Memory && live != nil && live.Memory {
		room -= gathered.Admit(facts, room/3)
	}
	gathered.Admit(found.Passages, room)
	return gathered
}

// collectionsOf returns the collections that an agent had when its run began, and still has.
func collectionsOf(pinned *spec.CompiledAgent, live *spec.Config) []spec.Collection {
	now := live.Agent(pinned.Name)
	return slices.DeleteFunc(slices.Clone(live.Document.Collections), func(c spec.Collection) bool {
		return now == nil || !slices.Contains(now.Knowledge, c.Name) || !slices.Contains(pinned.Knowledge, c.Name)
	})
}

func (s *Service) findLive(ctx context.Context, need Need, wanted query) (facts []citation.Passage, found run.Gathered, err error) {
	if need.Agent.Memory {
		if facts, err = s.recall(ctx, need.Requester, need.Brief); err != nil {
			return nil, found, err
		}
	}
	if len(wanted.collections) > 0 {
		found, err = s.search(ctx, s.queries, wanted)
	}
	return facts, found, err
}

// findSamples searches a trial's own documents with the real search. They are stored for a tenant
// that nobody has, in collections that nobody can name, by a transaction that is rolled back.
func (s *Service) findSamples(ctx context.Context, need Need, wanted query) (facts []citation.Passage, found run.Gathered, err error) {
	var samples spec.Samples
	if err := json.Unmarshal(need.Trial.Fixture, &samples); err != nil {
		return nil, found, fmt.Errorf("read the trial's samples: %w", err)
	}
	for _, subject := range value.Keys(samples.Memory) {
		facts = append(facts, citation.Passage{Source: personalMemory, Title: subject, Text: samples.Memory[subject], Reason: "the scenario's memory"})
	}
	if len(samples.Documents) == 0 || len(wanted.collections) == 0 {
		return facts, found, nil
	}
	tx, err := s.pool.Begin(ctx)
	if err != nil {
		return facts, found, err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // a failed rollback closes the connection, which does the same
	q, configured := db.New(tx), slices.Clone(wanted.collections)
	wanted.reader.Tenant = uuid.NewString()
	for i, c := range configured {
		wanted.collections[i] = spec.Collection{Name: trialMark + c.Name, Language: c.Language}
	}
	for _, sample := range samples.Documents {
		collection, _ := spec.Find(configured, cmp.Or(sample.Collection, configured[0].Name))
		u := Upload{
			Tenant: wanted.reader.Tenant, Collection: trialMark + collection.Name, Name: sample.Name, Filename: sample.Name + ".md",
			Content: []byte(sample.Text), Version: sample.Version, Access: Access{Roles: sample.Roles},
		}
		for name, held := range sample.Attributes {
			u.Attributes = append(u.Attributes, name+"="+held)
		}
		d, err := readDraft(ctx, u)
		if err == nil {
			_, _, err = d.store(ctx, q, collection.SearchLanguage(), "")
		}
		if err != nil {
			return facts, found, fmt.Errorf("%q: %w", sample.Name, err)
		}
	}
	found, err = s.search(ctx, q, wanted)
	for i := range found.Passages {
		p := &found.Passages[i]
		p.Source, p.VersionID = strings.Replace(p.Source, trialMark, "", 1), 0
	}
	return facts, found, err
}

const trialMark = "trial "
