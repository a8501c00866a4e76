package faults_test

import (
	"context"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"bridle/internal/client"
	"bridle/internal/run"
	. "bridle/internal/testkit"
)

// dropReplies makes the write, and cuts the connection before the first n replies. The read before
// it leaves a connection to reuse, on which Go's client would send a request again by itself.
func dropReplies(w *World, n int32) {
	var made atomic.Int32
	w.Model.Plays("", quoteThenChange)
	w.Server.Write("change", ChangeSchema, func(context.Context, Arrival) (string, error) {
		if made.Add(1) <= n {
			w.Server.HTTP.CloseClientConnections()
		}
		return `{"status":"applied"}`, nil
	})
}

func TestG5ADroppedReplyGoesToAPersonAndIsNotSentAgain(t *testing.T) {
	w := Start(t)
	dropReplies(w, 1)
	user := w.NewUser("acme")
	task := approved(user)
	doubt := user.Asked(task, run.KindUnknown)
	Equal(t, string(doubt.Wire), `{"quote_id":"q_77"}`)
	Equal(t, doubt.ExpiresAt, nil)
	Refused(t, user.TryDecide(doubt, run.Happened, nil), http.StatusForbidden)

	w.Restart()
	w.Decide(doubt, run.Happened, "It is in the billing log.")
	concludesOnce(w.Person, task)
	Equal(t, w.Server.Ledger(), []string{quoted, changed})
}

func TestG5AnIdempotentWriteIsSentAgainUnderOneKey(t *testing.T) {
	w := Start(t, idempotent)
	dropReplies(w, 2)
	concludesOnce(w.Person, approved(w.Person))
	sent := keys(w.Server)
	Equal(t, sent, slices.Repeat(sent[:1], 3))

	concludesOnce(w.Person, approved(w.Person))
	Equal(t, sent[0] != "" && keys(w.Server)[3] != sent[0], true)
}

func TestG5AnIdempotentWriteThatNeverAnswersGoesToAPerson(t *testing.T) {
	w := Start(t, idempotent)
	dropReplies(w, 100)
	w.Asked(approved(w.Person), run.KindUnknown)
	Equal(t, len(keys(w.Server)), 3)
}

func TestG5AnUnknownOutcomeOutlivesACancelAndBlocksLaterWrites(t *testing.T) {
	w := Start(t, idempotent)
	w.Model.Plays("", quoteThenChange)
	arrives, _ := hold(t, w.Server)
	task := approved(w.Person)
	arrives()
	OK(t, w.Try("POST /tasks/"+task.ID.String()+"/cancel", nil))
	task = w.Ends(task, run.Cancelled)
	Contains(t, task.Conclusion, "outcome unknown")
	doubt := w.Asked(task, run.KindUnknown)

	OK(t, w.Try("POST /tasks/"+task.ID.String()+"/messages", client.Fields{"text": "Change it after all"}))
	Eventually(t, "the follow-up has a plan", func() bool { task = w.Wait(task); return len(task.Approvals) == 2 })
	w.Decide(task.Approvals[1], run.Approve, "")
	Eventually(t, "the follow-up has parked", func() bool {
		log, err := w.App.Journal.Open(t.Context(), task.ID)
		return err == nil && !log.Task.Active
	})
	Equal(t, w.Server.Ledger(), []string{quoted, changed, quoted})
	w.Decide(doubt, run.DidNotHappen, "")
	w.Ends(task, run.Completed)
	Equal(t, len(keys(w.Server)), 2)
}
