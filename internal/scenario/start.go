package scenario

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"bridle/db"
	"bridle/internal/admin"
	"bridle/internal/audit"
	"bridle/internal/engine"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/plan"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

// A Service holds the use cases, which are all an operator's, and works the jobs that move trials along.
type Service struct {
	river.WorkerDefaults[Advance]
	*Requirements

	Jobs    *river.Client[pgx.Tx]
	Journal *journal.Journal
	Admin   *admin.Service
	Engine  *engine.Engine
	Hub     *live.Hub
}

// Limits on one evaluation.
const (
	MaxTrials       = 10_000
	defaultParallel = 8
	maxParallel     = 64
)

// A Request says what to evaluate.
type Request struct {
	Files []File `json:"files,omitempty" doc:"The scenarios to run. Without any, the saved ones run."`
	Suite string `json:"suite,omitempty" doc:"Run only those with this tag."`
	Name  string `json:"name,omitempty" doc:"Run only the one with this name."`
	// With any of the next three, each scenario runs twice: with that change, and as things are.
	Draft  string `json:"draft,omitempty" doc:"A saved draft to compare with the live configuration."`
	Change *File  `json:"change,omitzero" doc:"Configuration to compare with the live one, as PUT /config takes it."`
	Model  string `json:"model,omitempty" doc:"A configured model for every agent, to compare with their own."`

	Repeats  int     `json:"repeats,omitzero" doc:"In place of each scenario's own number."`
	Parallel int     `json:"parallel,omitzero" doc:"How many repeats run at once. The default is 8."`
	MaxCost  float64 `json:"max_cost,omitzero" doc:"In dollars. Once it is spent, no further repeat starts."`
}

func (r Request) check() error {
	switch {
	case r.Repeats < 0 || r.Repeats > MaxRepeats:
		return fault.Invalid("Repeats is a number from 1 to %d.", MaxRepeats)
	case r.Parallel < 0 || r.Parallel > maxParallel:
		return fault.Invalid("Parallel is a number from 1 to %d.", maxParallel)
	case !(r.MaxCost >= 0):
		return fault.Invalid("The cost cap is a number of dollars above 0.")
	case r.Draft != "" && r.Change != nil:
		return fault.Invalid("Give a saved draft or a change, not both.")
	case len(r.Files) > MaxTrials:
		return fault.Refuse(fault.ErrTooLarge, "An evaluation has at most %d repeats.", MaxTrials)
	}
	return nil
}

// Start checks every scenario, and then begins to run them. If any is invalid, none runs.
func (s *Service) Start(ctx context.Context, by identity.Person, request Request) (Evaluation, error) {
	now, err := s.Admin.Live(ctx, by)
	if err != nil {
		return Evaluation{}, err
	} else if err := request.check(); err != nil {
		return Evaluation{}, err
	}
	candidate, label, err := s.candidate(ctx, now, request)
	if err != nil {
		return Evaluation{}, err
	}
	sources, err := s.choose(ctx, request, candidate, now)
	if err != nil {
		return Evaluation{}, err
	}
	panel, err := s.Config.Trial(ctx, judges(now, sources))
	if err != nil {
		return Evaluation{}, err
	}
	row := db.EvaluationInsertParams{
		ID: uuid.Must(uuid.NewV7()), Title: title(request, sources), Author: value.Clean(by.Ref().Name, 300), Candidate: label, Draft: request.Draft,
		Judges: panel.Revision, Width: cmp.Or(request.Parallel, defaultParallel), MaxCost: request.MaxCost,
	}
	sides := []*spec.Config{candidate}
	if label != "" {
		sides = append(sides, now)
	}
	cases := layOut(&row, sources, sides, request.Repeats)
	if row.Slots > MaxTrials {
		return Evaluation{}, fault.Refuse(fault.ErrTooLarge, "That makes %d repeats, and an evaluation has at most %d.", row.Slots, MaxTrials)
	}
	if name := unpriced(sources, sides); request.MaxCost > 0 && name != "" {
		return Evaluation{}, fault.Invalid("The model %s has no prices, so a cost cap would never be reached. Give it prices under Admin, Models.", name)
	}
	if err := s.begin(ctx, by, row, cases); err != nil {
		return Evaluation{}, err
	}
	return s.Progress(ctx, by, row.ID)
}

// layOut gives each repeat a slot. A scenario's two sides are neighbours, so both meet the same load.
func layOut(row *db.EvaluationInsertParams, sources []parsedFile, sides []*spec.Config, repeats int) (cases []db.CaseInsertParams) {
	for _, source := range sources {
		for side, config := range sides {
			agent := config.Agent(source.agent())
			if agent == nil { // the draft adds it
				continue
			}
			n := cmp.Or(repeats, source.Repeats, 1)
			cases = append(cases, db.CaseInsertParams{
				Evaluation: row.ID, FirstSlot: row.Slots, Repeats: n, Needed: source.needed(n), Baseline: side > 0,
				Name: source.Name, Path: value.Clean(source.path, 1000), Scenario: source.encode(), Digest: source.digest(),
				Revision: config.Revision, Behaviour: config.Behaviour(agent.Name), FromTask: source.FromTask,
			})
			model, _ := config.Document.Model(agent.Model)
			row.Slots, row.Scripted = row.Slots+n, row.Scripted || strings.HasPrefix(model.Model, "scripted")
		}
	}
	return cases
}

// unpriced names a model of the scenarios' agents whose use would count as free.
func unpriced(sources []parsedFile, sides []*spec.Config) string {
	for _, config := range sides {
		for _, source := range sources {
			if agent := config.Agent(source.agent()); agent != nil {
				if model, ok := config.Document.Model(agent.Model); ok && model.Prices == (spec.Prices{}) {
					return model.Name
				}
			}
		}
	}
	return ""
}

func (s *Service) begin(ctx context.Context, by identity.Person, row db.EvaluationInsertParams, cases []db.CaseInsertParams) error {
	return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
		q := db.New(tx)
		entry := audit.Entry{Tenant: identity.DefaultTenant, By: by.Ref(), Action: "evaluation.started", Subject: row.ID.String()}
		if err := cmp.Or(q.EvaluationInsert(ctx, row), audit.Record(ctx, q, entry)); err != nil {
			return err
		}
		for _, c := range cases {
			if err := q.CaseInsert(ctx, c); err != nil {
				return err
			}
		}
		jobs := make([]river.InsertManyParams, min(row.Width, row.Slots))
		for slot := range jobs {
			jobs[slot].Args = Advance{row.ID, slot}
		}
		_, err := s.Jobs.InsertManyTx(ctx, tx, jobs)
		return err
	})
}

func title(request Request, sources []parsedFile) string {
	switch {
	case request.Suite != "":
		return "Suite " + request.Suite
	case len(sources) == 1:
		return sources[0].Name
	}
	return plan.Count(len(sources), "scenario")
}

// choose reads and checks the scenarios that a request selects.
func (s *Service) choose(ctx context.Context, request Request, candidate, now *spec.Config) (sources []parsedFile, err error) {
	files := request.Files
	if len(files) == 0 {
		saved, err := s.Queries.ScenarioListFiles(ctx, db.ScenarioListFilesParams{Suite: value.Clean(request.Suite, maxName), Name: value.Clean(request.Name, maxName)})
		if err != nil {
			return nil, err
		}
		for _, row := range saved {
			files = append(files, File{row.Name, string(row.File)})
		}
	}
	var problems []string
	paths := map[string]string{}
	for _, file := range files {
		source, err := file.parse()
		if err == nil && (request.Suite != "" && !slices.Contains(source.Tags, request.Suite) || request.Name != "" && source.Name != request.Name) {
			continue
		} else if err == nil {
			err = source.check(candidate, now)
		}
		if other, taken := paths[source.Name]; taken && err == nil {
			err = fmt.Errorf("line %d, name: %s has the same name", source.lines["/name"], other)
		}
		sources, problems, paths[source.Name] = append(sources, source), append(problems, inFile(file.Path, err)...), file.Path
	}
	switch {
	case len(problems) > 0:
		return nil, fault.Invalid("%s", strings.Join(problems[:min(len(problems), 100)], "\n"))
	case len(sources) == 0 && request.Suite != "":
		return nil, fault.Invalid("There are no scenarios with the tag %.80q.", request.Suite)
	case len(sources) == 0:
		return nil, fault.Invalid("There are no scenarios to run.")
	}
	return sources, nil
}

// candidate returns the configuration under test, with a label unless it is the live one.
func (s *Service) candidate(ctx context.Context, now *spec.Config, request Request) (_ *spec.Config, label string, err error) {
	var change spec.Change
	var lines yamldoc.Lines
	if request.Draft != "" {
		draft, err := s.draft(ctx, request.Draft)
		if err != nil {
			return nil, "", err
		}
		label = "Draft " + draft.Name
		if change, lines, err = draft.change(); err != nil {
			return nil, "", err
		}
	} else if request.Change != nil {
		label = "With " + value.Clean(request.Change.Path, maxName)
		if change, lines, err = (Draft{File: request.Change.Content}).change(); err != nil {
			return nil, "", fault.Invalid("%s", strings.Join(inFile(request.Change.Path, err), "\n"))
		}
	} else if request.Model == "" {
		return now, "", nil
	}
	snapshot, err := s.Config.Drafted(ctx, change)
	if err != nil {
		return nil, "", lines.Locate(err)
	}
	if request.Model != "" {
		if _, ok := snapshot.Document.Model(request.Model); !ok {
			return nil, "", fault.Invalid("There is no model named %.80q.", request.Model)
		}
		snapshot.Document.UseModel(request.Model)
		label = strings.TrimPrefix(label+", ", ", ") + "Model " + request.Model
	}
	candidate, err := s.Config.Trial(ctx, snapshot)
	return candidate, label, err
}
