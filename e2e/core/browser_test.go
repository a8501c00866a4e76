package core_test

import (
	"regexp"
	"testing"

	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
	"bridle/internal/testkit/browser"
)

func TestTheDemoInABrowser(t *testing.T) {
	t.Parallel()
	demo := Serve(t, nil, "demo", "--data", t.TempDir())
	b := browser.Open(t, regexp.MustCompile(`Open the demo: (\S+)`).FindStringSubmatch(demo.Output())[1])
	b.Sees("Its model is scripted")
	b.Screenshot("home")

	b.Fill("Task", "Switch me to the annual plan")
	b.Click("Submit")
	b.Sees("wants to take 3 steps, with at most 1 write")
	b.Screenshot("plan")
	b.Click("Approve")
	b.Sees("q_77")
	b.Screenshot("write")
	b.Click("Confirm")
	b.Sees("You are on the annual plan from", "Write made", "support: completed")
	b.Screenshot("conclusion")

	b.Fill("Message", "What is the weather?")
	b.Click("Send")
	b.Sees("I am the demo's scripted model")
	b.Go(b.Eval(`document.querySelector("main a[href$=trace]").href`))
	b.Sees("billing_get_quote")
	b.Screenshot("trace")
}

func TestFromAnEmptyFolderInABrowser(t *testing.T) {
	t.Parallel()
	model, server := NewModel(t), NewServer(t)
	bridle := Serve(t, []string{"BRIDLE_ADMIN_TOKEN="}, "serve", "--data", t.TempDir())
	link := regexp.MustCompile(`first admin.*: (http\S+)`).FindStringSubmatch(bridle.Output())[1]
	b := browser.Open(t, link)
	fill := func(button string, fields ...string) {
		for i := 0; i < len(fields); i += 2 {
			b.Fill(fields[i], fields[i+1])
		}
		b.Click(button)
	}
	fill("Create account", "Email", "owner@example.com", "Password", "a long password")
	b.Sees("Set up Bridle")
	b.Screenshot("setup")

	b.Click("Add a model")
	fill("Save", "Address", model.URL, "Model", "scripted")
	b.Sees("Saved.")
	b.Go(bridle.Client.URL + "/admin/servers/new")
	fill("Save", "Name", "billing", "Address", server.URL, "Believe the server when it says that a tool only reads", "true")
	b.Sees("3 tools", "Connected")
	for name, tools := range map[string]string{"sales": "billing_quote", "records": "billing_lookup"} {
		b.Go(bridle.Client.URL + "/admin/agents/new")
		fill("Save", "Name", name, "Instructions", "You are "+name, "Tools", tools)
		b.Sees("Saved.")
	}
	b.Screenshot("agent form")

	model.Replies(
		Use("dispatch", `{"agent": "sales", "brief": "Quote it"}`).And("dispatch", `{"agent": "records", "brief": "Find it"}`),
		Use("ask_requester", `{"question": "Shall I send the quote?"}`), Say("Here is **your quote** <img src=x>."), Say("You are welcome."))
	model.RepliesTo("You are sales", Plan(quoteStep), getQuote, Say("It costs 490."))
	model.RepliesTo("You are records", Plan(Step("billing_lookup")))
	b.Click("Home")
	fill("Submit", "Task", "Quote it and find it")
	b.Sees("sales wants to", "records wants to")
	b.Screenshot("two plans")
	b.ClickIn("sales wants to", "Approve")
	b.ClickIn("records wants to", "Reject")
	b.Sees("Shall I send the quote?")
	b.Click("Inbox")
	b.Sees("Open the task")
	b.Screenshot("inbox")
	fill("Answer", "Your answer", "Yes")
	b.Sees("Nothing waits for you")
	b.Click("Home")
	b.Click("Quote it and find it")
	b.Sees("Here is your quote <img src=x>.", "sales: completed", "records: rejected")
	fill("Send", "Message", "Thanks")
	b.Sees("You are welcome.")

	b.Go(link)
	fill("Create account", "Email", "intruder@example.com", "Password", "a long password")
	b.Sees("expired or been used")
	b.Go(bridle.Client.URL + "/signin")
	fill("Sign in", "Email", "Owner@example.com", "Password", "a long password")
	b.Sees("Your tasks")
}
