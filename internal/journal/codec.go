package journal

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	"github.com/tidwall/gjson"

	"bridle/db"
	"bridle/internal/identity"
	"bridle/internal/run"
	"bridle/internal/value"
)

// format is the version of the encoding below, stored with each commit. The same code reads format 1, which differs only
// in that it abbreviates nothing, stores no results outside the log, and names people as well as giving their keys.
const format = 2

// erased is the format of a commit that has been emptied. Its row stays for a
// while, so that a late writer cannot insert at its position.
const erased = 0

type stored[Data any] struct {
	Kind string `json:"kind"`
	Run  int    `json:"run,omitzero"`
	Data Data   `json:"data"`
}

// nameless leaves a person's name out.
var nameless = json.WithMarshalers(json.MarshalFunc(func(p identity.Ref) ([]byte, error) { return value.Encode(value.Object{"key": p.Key}), nil }))

// encode makes the row that holds records, the first of which has the number seq.
func encode(task uuid.UUID, seq int, at time.Time, records []run.Record) (db.CommitAppendParams, error) {
	options := []json.Options{jsontext.AllowInvalidUTF8(true)}
	if slices.ContainsFunc(records, func(r run.Record) bool { return len(run.People(r.Event)) > 0 }) {
		options = append(options, nameless)
	}
	events := make([]stored[run.Event], len(records))
	for i, record := range records {
		events[i] = stored[run.Event]{run.KindOf(record.Event), record.Run, record.Event}
		if events[i].Kind == "" {
			return db.CommitAppendParams{}, fmt.Errorf("%T is not among the kinds of event", record.Event)
		}
	}
	whole, err := json.Marshal(events, options...)
	short := abbreviate(whole)
	return db.CommitAppendParams{Task: task, Seq: seq, Format: format, At: at, Events: short, Saved: len(whole) - len(short)}, err
}

func decode(version int16, data []byte) ([]run.Record, error) {
	if version > format {
		return nil, fmt.Errorf("it is in format %d, which needs a newer Bridle", version)
	}
	var events []stored[jsontext.Value]
	if err := json.Unmarshal(spellOut(data), &events); err != nil {
		return nil, err
	}
	records := make([]run.Record, len(events))
	for i, e := range events {
		event, known := run.NewEvent(e.Kind)
		if !known {
			return nil, fmt.Errorf("the event %q needs a newer Bridle", e.Kind)
		}
		if err := json.Unmarshal(e.Data, event); err != nil {
			return nil, err
		}
		records[i] = run.Record{Run: e.Run, Event: event}
	}
	return records, nil
}

// EncodeConclusion gives a conclusion the form that it has in the log, for a list to keep.
func EncodeConclusion(c *run.Concluded) []byte {
	encoded, _ := json.Marshal(c, nameless, jsontext.AllowInvalidUTF8(true)) // it has been encoded as an event
	return encoded
}

// count returns how many events a commit holds.
func count(events []byte) int { return int(gjson.GetBytes(spellOut(events), "#").Int()) }
