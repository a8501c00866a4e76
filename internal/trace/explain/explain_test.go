package explain

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/tool"
)

func TestMask(t *testing.T) {
	m := NewMask([]string{"pin", "card"}, []run.Record{
		{Event: &run.Resulted{Text: `{"a":[{"PIN":"737"}],"card":{"n":42424242,"name":"Ann \"A\" Lee"}}`}},
		{Event: &run.Resulted{Text: `TOOL_ERROR: {"card": "5555-1111", "oops`}},
		{Event: &run.Replied{Text: `{"limits":[{"arg":"payee.card","rule":"equals","value":"9999-0000"}]}`}},
	})
	for text, want := range map[string]string{
		`{"pin":1,"other":737,"n":42424242}`: `{"pin":"[masked]","other":737,"n":"[masked]"}`,
		`{"text":"{\"card\":[1,2]}"}`:        `{"text":"{\"card\":\"[masked]\"}"}`,
		`Ann "A" Lee has 42424242`:           `[masked] has [masked]`,
		`sent "Ann \"A\" Lee"`:               `sent "[masked]"`,
		`pin must be "737", flight 737`:      `pin must be "[masked]", flight 737`,
		`5555-1111 or 9999-0000`:             `[masked] or [masked]`,
		`cut short: {"card":"1234-56…`:       `cut short: {"card":"[masked]"`,
		`{"empty":{},"none":[]}`:             `{"empty":{},"none":[]}`,
	} {
		if got := m.Text(text); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestAlignKeepsEveryRowInOrder(t *testing.T) {
	rows := func(titles string) (all []*Row) {
		for _, title := range titles {
			all = append(all, &Row{Title: string(title)})
		}
		return all
	}
	var got []string
	for _, pair := range Align(rows("abcd"), rows("axcde")) {
		got = append(got, cmp.Or(pair.Left, &Row{}).Title+"|"+cmp.Or(pair.Right, &Row{}).Title)
	}
	if want := "a|a b| |x c|c d|d |e"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

// BenchmarkTenThousandEvents lays out and triages a task of that size.
func BenchmarkTenThousandEvents(b *testing.B) {
	t := &Trace{Task: &run.Task{}, Pinned: map[int64]*spec.Config{0: spec.Compile(0, spec.Snapshot{}, nil)}}
	add := func(records ...run.Record) {
		for _, record := range records {
			t.Records = append(t.Records, t.Task.Apply(record, time.UnixMilli(int64(t.Task.Seq))))
		}
	}
	add(run.Submit(run.Submitted{}, run.Started{Agent: spec.Main})...)
	for n := 1; len(t.Records) < 10_000; n++ {
		for _, e := range []run.Event{
			&run.Requested{Purpose: run.ToAct}, &run.Replied{Calls: []run.Proposed{{Name: "look", Arguments: "{}"}}},
			&run.Intended{Call: n, Tool: "look", Effect: tool.Read, Wire: fmt.Appendf(nil, `{"id":%d}`, n)},
			&run.Resulted{Call: n, Status: tool.OK, Text: strings.Repeat("a result ", 100)},
		} {
			add(run.Record{Run: 1, Event: e})
		}
	}
	for b.Loop() {
		t.Timeline().Triage(t.Task.Root())
	}
}
