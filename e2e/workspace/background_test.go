package workspace_test

import (
	"strings"
	"testing"

	"bridle/internal/run"
	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
)

func TestABackgroundCommandsOutputShowsUntilItsRunEnds(t *testing.T) {
	w := Start(t, worker)
	needsSandbox(t, w)
	w.Model.Replies(use("shell_start", "command", "echo $((6*7)) ready; sleep 600"), Use("ask_requester", `{"question": "Enough?"}`), done)
	task := w.Submit("worker", "Serve")
	asked := w.Asked(task, run.KindQuestion)
	Eventually(t, "its output is on the page", func() bool {
		_, page := w.Page("/tasks/" + task.ID.String())
		return strings.Contains(page, "42 ready")
	})
	w.Decide(asked, run.Answer, "Yes")
	w.Ends(task, run.Completed)
	Eventually(t, "its output is forgotten", func() bool { return len(w.App.Hub.Streaming(task.ID)) == 0 })
}
