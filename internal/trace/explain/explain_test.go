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
