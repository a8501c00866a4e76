// Package speed_test measures Bridle through its pages, API and commands. All of it is benchmarks, which
// print Markdown for docs/performance.md: run them with -benchtime 1x. No test depends on a timing.
package speed_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	. "bridle/internal/testkit"
)

func TestMain(m *testing.M) { Main(m) }

// A table sets the time that something takes at a small size beside its time at a large one.
type table struct {
	b     *testing.B
	names []string
	times map[string][]time.Duration
}

// atSizes measures at each of two sizes, and prints the table.
func atSizes(b *testing.B, unit string, small, large int, measure func(t *table, size int)) {
	t := &table{b: b, times: map[string][]time.Duration{}}
	measure(t, small)
	measure(t, large)
	fmt.Printf("\n| %s | %d, ms | %d, ms | Ratio |\n|---|--:|--:|--:|\n", unit, small, large)
	for _, name := range t.names {
		at := t.times[name]
		fmt.Printf("| %s | %.1f | %.1f | %.1f |\n", name, ms(at[0]), ms(at[1]), float64(at[1])/float64(at[0]))
	}
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func (t *table) record(name string, d time.Duration) {
	if t.times[name] == nil {
		t.names = append(t.names, name)
	}
	t.times[name] = append(t.times[name], d)
}

// once times what cannot be done twice.
func (t *table) once(name string, work func()) { t.record(name, timed(work)) }

// median times up to 25 repeats, and stops early after two seconds.
func median(work func()) time.Duration {
	var times []time.Duration
	for began := time.Now(); len(times) < 3 || len(times) < 25 && time.Since(began) < 2*time.Second; {
		times = append(times, timed(work))
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// get times pages and API calls. In a path, {id} stands for the id.
func (t *table) get(p Person, note, id string, paths ...string) {
	for _, path := range paths {
		t.record("`"+path+"`"+note, median(func() { page(p, strings.ReplaceAll(path, "{id}", id)) }))
	}
}

func page(p Person, path string) string {
	p.T.Helper()
	status, html := p.Page(path)
	if status != http.StatusOK {
		p.T.Fatalf("%s answered %d: %.500s", path, status, html)
	}
	return html
}

// command times one run of a command, which must succeed.
func (t *table) command(p Person, name string, args ...string) {
	p.CLI("--version") // the first call builds the program
	t.once("`bridle "+name+"`", func() {
		if output, status := p.CLI(args...); status != 0 {
			t.b.Fatalf("bridle %s: %.2000s", name, output)
		}
	})
}
