package pages_test

import (
	"strings"
	"testing"

	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
)

func TestAnUnrulyConclusionStaysWithinItsPage(t *testing.T) {
	w := Start(t)
	long := strings.Repeat("unbroken", 60)
	w.Model.Replies(Say("# Report\n\n#### Figures\n\n| Name | Value |\n|---|---|\n| %s | 7 |\n\n```\n%s\n```\n\n- %s", long, long, long))
	b := asAdmin(w, w.Client.URL)
	b.Fill("Task", long)
	b.Click("Submit")
	b.Sees("Figures", "Completed") // until then the text is shown as it streams
	b.Screenshot("unruly")
	Equal(t, b.Eval(`String(document.documentElement.scrollWidth <= innerWidth)`), "true")
	Equal(t, b.Eval(`[...document.querySelectorAll("h1, h2, h3, h4")].map((h) => h.tagName).join()`), "H1,H2,H3")
}
