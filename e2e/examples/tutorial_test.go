package examples_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"bridle/internal/run"
	. "bridle/internal/testkit"
	"bridle/internal/testkit/browser"
)

const (
	tutorial  = "docs/tutorial.md"
	firstTask = "Add 'Buy stamps' to my to-do list"
	doneList  = "Call the bank on Monday.\nBuy stamps\n"
)

func startTutorial(t *testing.T, env ...string) *reader {
	t.Helper()
	t.Parallel()
	r := newReader(t, env)
	r.shell(r.section(tutorial, "1. Start Bridle").Blocks("sh")[0])
	Contains(t, r.section(tutorial, "6. Give it a task").Prose(), firstTask)
	return r
}

func TestTheTutorialOnThePages(t *testing.T) {
	r := startTutorial(t, "BRIDLE_ADMIN_TOKEN=")
	b := browser.Open(t, regexp.MustCompile(`\S+/setup\S+`).FindString(r.Output()))
	b.Fill("Email", "admin@example.com")
	b.Fill("Password", "a long password")
	b.Click("Create account")

	typed := strings.NewReplacer("`", "", "<br>", "\n", "ticked", "true", "Reads (recommended)", "read")
	for _, step := range []string{"3. Add a model", "4. Connect an MCP server", "5. Give an agent its tools"} {
		b.Click(step[len("3. "):])
		for _, row := range regexp.MustCompile(`(?m)^\| (.+) \| (.+) \|$`).FindAllStringSubmatch(r.section(tutorial, step).Prose(), -1)[1:] {
			b.Fill(row[1], typed.Replace(row[2]))
		}
		b.Click("Save")
		b.Sees("Saved")
		b.Click("Home")
	}

	b.Fill("Agent", "clerk")
	b.Fill("Task", firstTask)
	b.Click("Submit")
	b.Sees("wants to take 1 step")
	Lacks(t, r.read("notes/todo.txt"), "stamps")
	b.Click("Approve")
	b.Sees("It is on your list.")
	Equal(t, r.read("notes/todo.txt"), doneList)
}

func TestTheTutorialFromAFile(t *testing.T) {
	const heading = "The same from a file"
	r := startTutorial(t)
	OK(t, os.WriteFile(r.file("first.yaml"), []byte(r.section(tutorial, heading).Blocks("yaml")[0]), 0o644))
	// The tests' database does not flush, which the doctor counts as a fault.
	printed := r.shell(strings.TrimSpace(r.section(tutorial, heading).Blocks("sh")[0]) + " || true")
	Contains(t, printed, "server files has 2 tools", "It plans and calls tools.")

	task := r.Submit("clerk", firstTask)
	r.Approve(task, run.KindPlan)
	r.Ends(task, run.Completed)
	Equal(t, r.read("notes/todo.txt"), doneList)
}
