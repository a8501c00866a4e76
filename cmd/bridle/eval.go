package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"bridle/internal/client"
	"bridle/internal/live"
	"bridle/internal/plan"
	"bridle/internal/scenario"
	"bridle/internal/value"
)

type evalCommand struct {
	remote
	Paths    []string `arg:"" optional:"" name:"path" help:"Scenario files, or folders of them."`
	Suite    string   `help:"Run only the scenarios with this tag. With no path, these are the saved ones." placeholder:"TAG"`
	Config   string   `help:"Compare the live configuration with this file applied to it." placeholder:"FILE"`
	Draft    string   `help:"Compare the live configuration with this saved draft." placeholder:"NAME"`
	Model    string   `help:"Compare the agents' own models with this configured one." placeholder:"NAME"`
	Repeats  int      `help:"Repeat each scenario so often, whatever it says." placeholder:"N"`
	Parallel int      `help:"How many repeats run at once." default:"8"`
	MaxCost  float64  `help:"Start no further repeat once this many dollars are spent." placeholder:"DOLLARS"`
	Save     bool     `help:"Also save the files on the server, in place of those with the same names."`
	JUnit    string   `name:"junit" help:"Write JUnit XML to this file." placeholder:"FILE"`
	JSON     bool     `help:"Print the report as JSON."`
}

const (
	exitFellShort  exitStatus = 1
	exitBadInput   exitStatus = 2
	exitNoReply    exitStatus = 3
	exitUnfinished exitStatus = 4
)

func (c *evalCommand) Run(ctx context.Context) error {
	report, err := c.evaluate(ctx)
	if err == nil {
		err = c.write(report)
	}
	switch {
	case ctx.Err() != nil:
		return exitUnfinished
	case err != nil:
		fmt.Fprintln(os.Stderr, "bridle:", err)
		return exitBadInput
	case report.Verdict == scenario.Passed:
		return nil
	case report.Verdict == scenario.Failed:
		return exitFellShort
	case report.Verdict == scenario.Errored:
		return exitNoReply
	}
	return exitUnfinished
}

func (c *evalCommand) evaluate(ctx context.Context) (report scenario.Report, err error) {
	if len(c.Paths) == 0 && c.Suite == "" {
		return report, errors.New("give the path of some scenarios, or --suite for saved ones")
	}
	files, err := scenarioFiles(c.Paths)
	if err != nil {
		return report, err
	}
	api, err := c.ProvideClient()
	if err != nil {
		return report, err
	}
	request := client.Fields{"files": files, "suite": c.Suite, "draft": c.Draft, "model": c.Model, "repeats": c.Repeats, "parallel": c.Parallel, "max_cost": c.MaxCost}
	if c.Config != "" {
		if request["change"], err = textFile(c.Config); err != nil {
			return report, err
		}
	}
	for i := 0; c.Save && i < len(files); i++ {
		if _, err := api.Raw(ctx, "PUT /scenarios", "application/yaml", []byte(files[i].Content)); err != nil {
			return report, fmt.Errorf("%s: %w", files[i].Path, err)
		}
	}
	evaluation, err := client.Call[scenario.Evaluation](ctx, api, "POST /evaluations", request)
	if err != nil {
		return report, err
	}
	route := "/evaluations/" + evaluation.ID.String()
	fmt.Fprintf(os.Stderr, "Running %s: %s%s\n", plan.Count(evaluation.Slots, "repeat"), c.site(), evaluation.Path())
	if err := followEvaluation(ctx, api, route); err != nil {
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		defer cancel()
		_, _ = api.Raw(stopping, "POST "+route+"/stop", "", nil) // nobody waits for it now, so it should spend no more
		return report, err
	}
	return client.Call[scenario.Report](ctx, api, "GET "+route+"/report", nil)
}

// followEvaluation prints a line at each tenth of the way. It outlasts a restart of the server, as the evaluation does.
func followEvaluation(ctx context.Context, api client.Client, route string) error {
	tenth, heard := 0, time.Now()
	for pause := 50 * time.Millisecond; live.Pause(ctx, pause); pause = min(pause+pause/4, time.Second) {
		evaluation, err := client.Call[scenario.Evaluation](ctx, api, "GET "+route, nil)
		if err != nil && time.Since(heard) < time.Minute {
			continue
		} else if err != nil || evaluation.FinishedAt != nil {
			return err
		}
		if heard = time.Now(); 10*evaluation.Done/evaluation.Slots > tenth {
			tenth = 10 * evaluation.Done / evaluation.Slots
			fmt.Fprintf(os.Stderr, "%d of %d done, $%.4f spent\n", evaluation.Done, evaluation.Slots, evaluation.Cost)
		}
	}
	return ctx.Err()
}

// scenarioFiles reads the files, and the YAML files at any depth in the folders. A path with none is an error.
func scenarioFiles(paths []string) ([]scenario.File, error) {
	var names []string
	for _, root := range paths {
		before := len(names)
		if info, err := os.Stat(root); err != nil {
			return nil, err
		} else if !info.IsDir() {
			names = append(names, filepath.Clean(root))
			continue
		}
		err := fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
			hidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
			if err == nil && hidden && entry.IsDir() {
				return fs.SkipDir
			} else if err == nil && !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(name))) {
				names = append(names, filepath.Join(root, name))
			}
			return err
		})
		if err != nil {
			return nil, err
		} else if len(names) == before {
			return nil, fmt.Errorf("there are no scenarios in %s: it has no .yaml or .yml file", root)
		}
	}
	slices.Sort(names)
	var files []scenario.File
	for _, name := range slices.Compact(names) {
		file, err := textFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

// textFile makes a file fit for JSON. The server names the line of anything that was not UTF-8.
func textFile(path string) (scenario.File, error) {
	content, err := readFile(path)
	if err == nil {
		content, _, err = transform.Bytes(encoding.BOMOverride(transform.Nop), content)
	}
	return scenario.File{Path: value.Valid(path), Content: value.Valid(string(content))}, err
}

func (c *evalCommand) write(report scenario.Report) error {
	if !c.JSON {
		printReport(report, c.site())
	} else if err := printJSON(report); err != nil {
		return err
	}
	if c.JUnit == "" {
		return nil
	}
	document, err := report.JUnit(c.site())
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(c.JUnit), 0o750), os.WriteFile(c.JUnit, document, 0o644)) //nolint:gosec // a report for others to read
}

func printReport(report scenario.Report, site string) {
	// What a model wrote must not drive the terminal.
	say := func(format string, args ...any) {
		fmt.Println(strings.Join(strings.FieldsFunc(fmt.Sprintf(format, args...), unicode.IsControl), " "))
	}
	labels := map[scenario.Status]string{scenario.Passed: "PASS", scenario.Failed: "FAIL", scenario.Errored: "ERROR", scenario.Pending: "WAIT"}
	for _, row := range report.Scenarios {
		line := fmt.Sprintf("%-5s %s: %s (95%%: %s)", cmp.Or(labels[row.Verdict], "SKIP"), row.Name, row.Summary(), row.Interval())
		if row.Live != nil {
			line += strings.TrimSuffix(fmt.Sprintf("; live: %d passed, %s", row.Live.Passed, row.Change), ", ")
		}
		say("%s", line)
		for _, explanation := range report.Explain(row, site) {
			say("      %s", explanation)
		}
	}
	totals := func(label string, t scenario.Totals) {
		say("%s%d of %s passed, and %d of %s; %.0f tokens, $%.4f, %.1f s of work", label, t.ScenariosPassed, plan.Count(t.Scenarios, "scenario"),
			t.Passed, plan.Count(t.Scored, "scored repeat"), t.Tokens, t.Cost, t.Seconds)
	}
	fmt.Println()
	if report.Live == nil {
		totals("", report.Totals)
	} else {
		totals(report.Candidate+": ", report.Totals)
		totals("Live: ", *report.Live)
	}
	if report.Stopped != "" {
		say("%s", report.Stopped)
	}
	if report.Scripted {
		say(scenario.ScriptedNote)
	}
}
