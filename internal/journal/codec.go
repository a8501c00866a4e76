package journal

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/run"
)

// format is the version of the encoding below, stored with each commit.
const format = 1

// erased is the format of a commit that has been emptied. Its row stays for a while, so that no writer can take its place.
const erased = 0

type stored[Data any] struct {
	Kind string `json:"kind"`
	Run  int    `json:"run,omitzero"`
	Data Data   `json:"data"`
}

func encode(records []run.Record) ([]byte, error) {
	events := make([]stored[run.Event], len(records))
	for i, record := range records {
		events[i] = stored[run.Event]{record.Event.Kind(), record.Run, record.Event}
	}
	return json.Marshal(events, jsontext.AllowInvalidUTF8(true))
}

func decode(version int16, data []byte) ([]run.Record, error) {
	if version != format {
		return nil, fmt.Errorf("it is in format %d, which needs a newer Bridle", version)
	}
	var events []stored[jsontext.Value]
	if err := json.Unmarshal(data, &events); err != nil {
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
