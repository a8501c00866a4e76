package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/riverqueue/river"

	"bridle/db"
	"bridle/internal/fault"
	"bridle/internal/journal"
	"bridle/internal/live"
	"bridle/internal/postgres"
	"bridle/internal/run"
	"bridle/internal/value"
)

// Advance is the job of doing what one repeat needs next: its start, its people's part, its judges,
// its score. Each of these is safe to do twice, and none waits, so an evaluation holds no worker and
// outlives any node. A repeat that ends starts the one that is the evaluation's width after it.
type Advance struct {
	Evaluation uuid.UUID `json:"evaluation"`
	Slot       int       `json:"slot"`
}

// Kind implements river.JobArgs.
func (Advance) Kind() string { return "scenario" }

const originPrefix = "scenario:"

// Origin returns the repeat that a trial, or its judge, belongs to.
func Origin(t *run.Task) (Advance, bool) {
	id, number, _ := strings.Cut(strings.TrimPrefix(t.Origin, originPrefix), "/")
	evaluation, idErr := uuid.Parse(id)
	slot, slotErr := strconv.Atoi(number)
	return Advance{evaluation, slot}, t.Trial() != nil && idErr == nil && slotErr == nil
}

// Changed is the topic of an evaluation's progress.
func Changed(evaluation uuid.UUID) live.Topic { return live.Topic("e" + evaluation.String()) }

// Project queues an Advance with each commit that leaves a trial waiting or finished.
func Project(_ context.Context, c *journal.Commit) error {
	if c.Task.Trial() == nil {
		return nil
	}
	due := slices.ContainsFunc(c.Records, func(record run.Record) bool {
		_, asked := record.Event.(*run.Asked)
		_, concluded := record.Event.(*run.Concluded)
		return asked || concluded && c.Task.Status() == run.Finished
	})
	if job, ours := Origin(c.Task); due && ours {
		c.Enqueue(job, nil)
	}
	return nil
}

// NextRetry implements river.Worker. An evaluation should not sit out River's long back-off.
func (*Service) NextRetry(job *river.Job[Advance]) time.Time {
	return time.Now().Add(time.Duration(job.Attempt) * time.Second)
}

// A repeatJob is one repeat, with all that is needed to run it.
type repeatJob struct {
	Advance
	db.SlotGetRow
	scenario *Scenario
}

// Work implements river.Worker.
func (s *Service) Work(ctx context.Context, job *river.Job[Advance]) error {
	err := s.advance(ctx, job.Args)
	if postgres.NoRow(err) || errors.Is(err, fault.ErrNotFound) { // it was deleted or erased
		return nil
	}
	return err
}

func (s *Service) advance(ctx context.Context, job Advance) (err error) {
	at := repeatJob{Advance: job}
	if at.SlotGetRow, err = s.Queries.SlotGet(ctx, db.SlotGetParams{Evaluation: job.Evaluation, Slot: job.Slot}); err != nil {
		return err
	}
	if at.scenario, err = decode(at.Scenario); err != nil {
		return err
	}
	if at.Task == nil {
		return s.launch(ctx, at)
	}
	if !at.Scored {
		if scored, err := s.follow(ctx, at); err != nil || !scored {
			return err
		}
	}
	defer s.Hub.Publish(Changed(job.Evaluation))
	if err := s.Queries.EvaluationStopIfDue(ctx, job.Evaluation); err != nil {
		return err
	}
	if next := job.Slot + at.Width; next < at.Slots {
		return s.advance(ctx, Advance{job.Evaluation, next})
	}
	return s.finishIfDone(ctx, job.Evaluation)
}

func (s *Service) launch(ctx context.Context, at repeatJob) error {
	if at.Stopped != "" {
		return s.finishIfDone(ctx, at.Evaluation)
	}
	fixture, err := json.Marshal(at.scenario.World)
	if err != nil {
		return err
	}
	config, err := s.Config.Revision(ctx, at.Revision)
	if err != nil {
		return err
	}
	root, err := at.scenario.start(config)
	var stop []run.Record
	if err != nil { // a draft's playbook may be missing from the live side, or not fit it
		root = run.Started{Agent: at.scenario.agent(), Brief: at.scenario.Playbook, Revision: at.Revision}
		stop = []run.Record{{Run: 1, Event: &run.Stopped{Outcome: run.FailedRun, Boundary: fault.Harness, Reason: value.Capital(err.Error())}}}
	}
	root.Trial = &run.Trial{Fixture: fixture, Clock: time.Time(at.scenario.Clock), Proposals: at.scenario.Decisions.statesCalls()}
	return s.submit(ctx, at, root, func(ctx context.Context, c *journal.Commit) error {
		c.Announce(Changed(at.Evaluation))
		return c.Queries.RepeatInsert(ctx, db.RepeatInsertParams{Evaluation: at.Evaluation, Slot: at.Slot, Task: c.Task.ID})
	}, stop...)
}

// submit starts a trial together with the row that claims it. If that row exists, another job was first.
func (s *Service) submit(ctx context.Context, at repeatJob, root run.Started, claim journal.Projection, more ...run.Record) error {
	log := s.Journal.New()
	submitted := run.Submitted{Requester: at.scenario.Requester.person(), Metadata: at.scenario.Metadata, Payload: at.scenario.Payload, Origin: fmt.Sprintf("%s%s/%d", originPrefix, at.Evaluation, at.Slot)}
	log.Add(append(run.Submit(submitted, root), more...)...)
	if err := s.Journal.ReadFacts(ctx, log); err != nil {
		return err
	}
	err := s.Engine.Start(ctx, log, claim)
	if postgres.Violates(err, "repeats_pkey") || postgres.Violates(err, "judgements_pkey") {
		return nil
	}
	return err
}

// follow plays the people's part in a trial, and scores it once it and its judges are done.
func (s *Service) follow(ctx context.Context, at repeatJob) (scored bool, err error) {
	log, err := s.play(ctx, *at.Task, at.scenario)
	if err != nil || log == nil || !at.scenario.over(log.Task) {
		return false, err
	}
	repeat := at.scenario.score(log.Task)
	if repeat.Slot = at.Slot; repeat.Status != NotRun && repeat.Status != Errored {
		if judged, err := s.judge(ctx, at, log.Task, &repeat); err != nil || !judged {
			return false, err
		}
	}
	result, err := json.Marshal(repeat)
	if err != nil {
		return false, err
	}
	return true, s.Queries.RepeatScore(ctx, db.RepeatScoreParams{
		Evaluation: at.Evaluation, Slot: at.Slot, Result: result, Cost: repeat.Cost + repeat.JudgeCost, Unanswered: repeat.Status == Errored && repeat.Error != "",
	})
}

// play does the people's part. It returns no log if the task goes on because of that, since the log is then the worker's.
func (s *Service) play(ctx context.Context, task uuid.UUID, people *Scenario) (atRest *journal.Log, err error) {
	var concluded bool
	err = s.Engine.Update(ctx, task, func(l *journal.Log) error {
		err := people.play(l)
		if atRest, concluded = nil, l.Task.Root().Conclusion != nil; len(l.Staged()) == 0 {
			atRest = l
		}
		return err
	})
	if err == nil && atRest == nil && concluded { // they settled a write after the end, and no other job will come
		return s.Journal.Open(ctx, task)
	}
	return atRest, err
}

// judge starts a task for each rubric that has none, and takes the rulings of those that have ended.
func (s *Service) judge(ctx context.Context, at repeatJob, t *run.Task, repeat *Repeat) (judged bool, err error) {
	judged = true
	for i, a := range at.scenario.assertions() {
		if a.Rubric == "" || a.By == byPerson {
			continue
		}
		key := db.JudgementGetParams{Evaluation: at.Evaluation, Slot: at.Slot, Assertion: i}
		task, err := s.Queries.JudgementGet(ctx, key)
		if postgres.NoRow(err) {
			root := run.Started{Agent: cmp.Or(at.scenario.Judge, defaultJudge), Brief: judgeBrief(a.Rubric, t), Revision: at.Judges, Trial: &run.Trial{Fixture: []byte("{}"), Clock: t.Trial().Clock}}
			judged, err = false, s.submit(ctx, at, root, func(ctx context.Context, c *journal.Commit) error {
				return c.Queries.JudgementInsert(ctx, db.JudgementInsertParams{Evaluation: key.Evaluation, Slot: key.Slot, Assertion: key.Assertion, Task: c.Task.ID})
			})
			if err == nil {
				continue
			}
		}
		if err != nil {
			return false, err
		}
		log, err := s.play(ctx, task, new(Scenario)) // nobody answers a judge's questions
		if err != nil {
			return false, err
		} else if log == nil || log.Task.Status() != run.Finished {
			judged = false
			continue
		}
		repeat.Checks[i].takeRuling(log.Task)
		repeat.JudgeCost += spending(log.Task).Cost
	}
	repeat.settle()
	return judged, nil
}

func (s *Service) finishIfDone(ctx context.Context, evaluation uuid.UUID) error {
	progress, err := s.Queries.EvaluationProgress(ctx, evaluation)
	if err != nil || progress.Started > progress.Done || progress.Evaluation.Stopped == "" && progress.Done < progress.Evaluation.Slots {
		return err
	}
	return s.settle(ctx, evaluation, nil)
}

// settle makes a change, if one is given, and stores the verdicts that follow. Without one it ends the evaluation.
func (s *Service) settle(ctx context.Context, id uuid.UUID, change func(*db.Queries) error) error {
	defer s.Hub.Publish(Changed(id))
	return postgres.InTx(ctx, s.Pool, func(q *db.Queries) error {
		finished, err := q.EvaluationLock(ctx, id)
		if err == nil && change != nil {
			err = change(q)
		}
		if err != nil || change != nil && !finished {
			return err
		}
		report, err := readReport(ctx, q, id, true)
		if err != nil {
			return err
		}
		for _, row := range report.Scenarios {
			err = errors.Join(err, q.CaseSettle(ctx, db.CaseSettleParams{
				Evaluation: id, FirstSlot: row.Repeats[0].Slot, Verdict: string(row.Verdict), Passed: row.Passed, Scored: row.Scored,
			}))
		}
		return errors.Join(err, q.EvaluationFinish(ctx, db.EvaluationFinishParams{ID: id, Verdict: string(report.Verdict), Passed: report.Totals.Passed, Scored: report.Totals.Scored}))
	})
}
