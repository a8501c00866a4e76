package run

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/tool"
	"bridle/internal/value"
)

// A File is one that an approved plan lists. The harness asks the model for its text, writes it and checks it.
type File struct {
	plan.File
	// N counts across the run.
	N int
	// Drafts holds each text that was written, in order.
	Drafts []*Draft
}

// A Draft is one text of a file.
type Draft struct {
	Request *Request
	// Write and Check are the latest calls of each job. Check is nil if there has been none.
	Write, Check *Call
	// Repairs is the failed check that this text was meant to mend, if any.
	Repairs *Call
}

// Content returns the text that was written.
func (d *Draft) Content() string { return gjson.GetBytes(d.Write.Args(), "content").Str }

// Latest returns the file's last draft, or nil.
func (f *File) Latest() *Draft { return nth(f.Drafts, len(f.Drafts)) }

// A Job is what the harness itself calls a tool for.
type Job string

// The jobs.
const (
	WriteFile  Job = "write"
	CheckFile  Job = "check"
	FinalCheck Job = "final_check"
)

// HarnessCalled is a call that the harness makes by itself, under an approved plan of files.
type HarnessCalled struct {
	Job       Job            `json:"job"`
	Tool      string         `json:"tool"`
	Arguments jsontext.Value `json:"arguments,omitzero"`
	// File is zero for the final check.
	File int `json:"file,omitzero"`
	// Repairs is the call of the failed check that a new text is meant to mend.
	Repairs int `json:"repairs,omitzero"`
}

func (e *HarnessCalled) apply(t *Task, r *Run) {
	c := r.addCall(&Entry{Source: FromHarness, Seq: t.Seq, At: t.Now, Reply: &Replied{}, Request: r.last}, Proposed{Name: e.Tool, Arguments: value.Bytes(e.Arguments)})
	c.Job = e.Job
	switch file := nth(r.Files, e.File); {
	case e.Job == FinalCheck:
		r.FinalChecks = append(r.FinalChecks, c)
	case e.Job == CheckFile:
		file.Latest().Check = c
	case r.aside == nil: // the last attempt was interrupted
		file.Latest().Write = c
	default:
		file.Drafts = append(file.Drafts, &Draft{Request: r.aside, Write: c, Repairs: t.Call(e.Repairs)})
		r.aside, r.Complaint, r.returns = nil, "", 0
	}
}

// interrupted is true for a job that ended through no fault of the file. A job is safe to do again.
func (c *Call) interrupted() bool {
	return c.Result.Status == tool.Unknown && c.Result.Boundary == fault.Runtime
}

// CheckFailed reports whether the call is a check that ran and found a fault.
func (c *Call) CheckFailed() bool {
	return c != nil && c.State == Done && !c.interrupted() && (c.Result.Status == tool.Failed || c.Result.Status == tool.Unknown)
}

// Uses returns the files that a request for f must show: those it depends on, or for the repair of
// the final check all the others.
func (r *Run) Uses(f *File, failure *Call) []*File {
	return slices.DeleteFunc(slices.Clone(r.Files), func(other *File) bool {
		if other == f || other.Latest() == nil {
			return true
		}
		return (failure == nil || failure.Job != FinalCheck) && (other.N > f.N || f.Uses != nil && !slices.Contains(f.Uses, other.Path))
	})
}
