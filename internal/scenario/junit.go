package scenario

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
	Out      string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report with a test case for each scenario. One that did not finish is an error,
// since CI systems count a skipped case as green. site leads the links to repeats.
func (r Report) JUnit(site string) ([]byte, error) {
	suite := junitSuite{Name: r.Title, Tests: len(r.Scenarios), Time: fmt.Sprintf("%.3f", r.Totals.Seconds)}
	if r.Scripted {
		suite.Out = ScriptedNote
	}
	for _, row := range r.Scenarios {
		c := junitCase{Name: row.Name, Class: row.Path, Time: fmt.Sprintf("%.3f", row.Seconds*float64(row.Scored))}
		problem := &junitProblem{Message: row.Summary(), Text: cmp.Or(strings.Join(r.Explain(row, site), "\n"), r.Stopped)}
		if row.Verdict == Failed {
			c.Failure, suite.Failures = problem, suite.Failures+1
		} else if row.Verdict != Passed {
			c.Error, suite.Errors = problem, suite.Errors+1
		}
		suite.Cases = append(suite.Cases, c)
	}
	document, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Suite   junitSuite
	}{Suite: suite}, "", "  ")
	return []byte(xml.Header + string(document) + "\n"), err
}

// Summary words a result in one line.
func (r Result) Summary() string {
	return fmt.Sprintf("%d of %d repeats passed, %d needed", r.Passed, len(r.Repeats), r.Needed)
}

// Path is the address of the evaluation's page.
func (e Evaluation) Path() string { return "/scenarios/runs/" + e.ID.String() }

// Explain words each of a row's problems, with the address of a repeat that shows it.
func (r Report) Explain(row Row, site string) (lines []string) {
	for _, p := range row.Problems() {
		lines = append(lines, fmt.Sprintf("%s: %s in %d of %d. %s", p.Assertion, p.Status.Words(), p.Count, len(row.Repeats), p.Detail),
			fmt.Sprintf("  %s%s/%d", site, r.Path(), p.Slot))
	}
	return lines
}
