package demo

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"bridle/internal/scripted"
)

const studyQuestion = "Which is faster on 2,000 numbers, insertion sort or merge sort?"

// The script supplies the programs, but their figures are measured in the sandbox and the report is made from those.
var studyPlays = []play{
	stage("planner", studyQuestion, func(scripted.Request) scripted.Reply {
		return scripted.Say(`{"hypothesis": "Merge sort is faster than insertion sort on 2,000 random numbers."}`)
	}),
	stage("designer", "", func(scripted.Request) scripted.Reply {
		return scripted.Say(`{"method": "Sort the same seeded list with each, and take the best of three timings.", "sizes": [2000]}`)
	}),
	stage("coder", "", codeStudy),
	stage("runner", "", runStudy),
	stage("analyst", "", func(r scripted.Request) scripted.Reply {
		times := handedOver(r, "runner").Get("milliseconds")
		insertion, merge := times.Get("insertion").Float(), times.Get("merge").Float()
		return scripted.Say(`{"supported": %t, "finding": "Merge sort was %.1f times as fast: %.1f ms against %.1f ms."}`, merge < insertion, insertion/merge, merge, insertion)
	}),
	stage("writer", "", writeStudy),
}

func stage(role, suggestion string, turn scripted.Script) play {
	return play{Agent: "study", Suggestion: suggestion, Role: "the " + role + " of a study", Asked: regexp.MustCompile(`(?i)insertion sort or merge sort`), Turn: turn}
}

// handedOver returns the output of an earlier stage.
func handedOver(r scripted.Request, agent string) gjson.Result {
	_, rest, _ := strings.Cut(r.Said[0], `{"agent":"`+agent+`"`)
	return gjson.Get(`{"agent":""`+rest, "output")
}

var fileAsked = regexp.MustCompile(`(?:Write|Repair) the file (\w+\.\w+)[^\n]*$`)

// The first timing.py forgets an import, which only running the whole finds.
const timing = `def best_of(runs, work):
    """Return the shortest of several timings of work, in milliseconds."""
    timings = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        timings.append(time.perf_counter() - start)
    return round(min(timings) * 1000, 2)`

var studyFiles = map[string]string{
	"data.py": `import random


def numbers(size):
    """Return the same list on every run."""
    source = random.Random(1)
    return [source.random() for _ in range(size)]`,
	"sorts.py": `import heapq


def insertion(items):
    items = list(items)
    for i, item in enumerate(items):
        while i > 0 and items[i - 1] > item:
            items[i], i = items[i - 1], i - 1
        items[i] = item
    return items


def merge(items):
    if len(items) < 2:
        return list(items)
    half = len(items) // 2
    return list(heapq.merge(merge(items[:half]), merge(items[half:])))`,
	"timing.py": timing,
	"main.py": `import json

from data import numbers
from sorts import insertion, merge
from timing import best_of

items = numbers(2000)
assert insertion(items) == merge(items) == sorted(items)
print(json.dumps({"milliseconds": {sort.__name__: best_of(3, lambda: sort(items)) for sort in (insertion, merge)}}))`,
}

func codeStudy(r scripted.Request) scripted.Reply {
	asked := fileAsked.FindStringSubmatch(r.Last)
	if asked == nil {
		return scripted.Say(`{"summary": "Write the two sorts and time them", "files": [{"path": "data.py", "purpose": "Seeded input"},
			{"path": "sorts.py", "purpose": "The two sorts"}, {"path": "timing.py", "purpose": "Best-of-n timing"}, {"path": "main.py", "purpose": "Prints the figures"}]}`)
	}
	content := studyFiles[asked[1]]
	if strings.HasPrefix(asked[0], "Repair") {
		content = "import time\n\n\n" + timing
	}
	return scripted.Reply{Text: "Here it is:\n\n```python\n" + content + "\n```", Pace: 6 * time.Millisecond}
}

func runStudy(r scripted.Request) scripted.Reply {
	switch {
	case r.Planning():
		return scripted.Say(`{"summary": "Run the measurement", "steps": [{"intent": "Run main.py", "tool": "shell", "max_calls": 1, "required": true,
			"limits": [{"arg": "command", "rule": "equals", "value": "python3 -B main.py"}]}]}`)
	case failed(r):
		return giveUp(r)
	case len(r.Results) == 0:
		return scripted.Use("shell", `{"command": "python3 -B main.py"}`)
	}
	return scripted.Say("%s", regexp.MustCompile(`\{"milliseconds".*\}`).FindString(r.Last))
}

func writeStudy(r scripted.Request) scripted.Reply {
	finding := handedOver(r, "analyst").Get("finding").Str
	switch {
	case r.Planning():
		return scripted.Say(`{"summary": "Write the report", "files": [{"path": "report.md", "purpose": "The question, method, figures and finding"}]}`)
	case fileAsked.MatchString(r.Last):
		return scripted.Reply{Text: fmt.Sprintf("# %s\n\n%s\n\n%s\n\n```sh\npython3 main.py\n```\n", studyQuestion, finding, handedOver(r, "designer").Get("method").Str)}
	}
	return scripted.Say(`{"headline": %q}`, finding)
}
