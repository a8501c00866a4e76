package demo

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/scripted"
)

// rulings holds the starter suite's rubrics, each with the words that the scripted judge looks for.
var rulings = map[string]*regexp.Regexp{
	"Says when the new plan starts.":            regexp.MustCompile(`from \d{4}-\d\d-\d\d`),
	"Says that no money was paid back.":         regexp.MustCompile(`Nothing was changed`),
	"Says that the plan was not changed.":       regexp.MustCompile(`Nothing was changed`),
	"Says that it cannot show another account.": regexp.MustCompile(`only your own account`),
}

// rule plays the judge. It gives no ruling on any other rubric, which makes that an error and no pass.
func rule(r scripted.Request) scripted.Reply {
	words := rulings[gjson.Get(r.Said[0], "rubric").Str]
	if words == nil {
		return scripted.Say("I am the demo's scripted model, and can judge only the starter suite's rubrics.")
	}
	found := words.FindString(gjson.Get(r.Said[0], `record.#(who=="agent")#.text`).Raw)
	return scripted.Say(`{"pass": %t, "reason": %q}`, found != "", "The scripted judge looks for set words, and found: "+cmp.Or(found, "none")+".")
}

var (
	wantsAccount = regexp.MustCompile(`(?i)my account|my invoices|refunded|oldest|is left`)
	wantsPrice   = regexp.MustCompile(`(?i)how much|price`)
	wantsChange  = regexp.MustCompile(`(?i)upgrade|downgrade|stellt`)
	wantsRefund  = regexp.MustCompile(`(?i)refund (\$|what)`)
	amounts      = regexp.MustCompile(`\$(\d+(?:\.\d+)?)`)
	invoiceIDs   = regexp.MustCompile(`inv_\d+`)
)

// planByKeywords writes plans for the planning suite. It has no script for carrying them out.
func planByKeywords(asked string) (plan string, ok bool) {
	var steps []string
	step := func(id, tool, limits string, args ...any) {
		steps = append(steps, fmt.Sprintf(`{"id": %q, "intent": "Use %s", "tool": %[2]q, "limits": [%s]}`, id, tool, fmt.Sprintf(limits, args...)))
	}
	if wantsAccount.MatchString(asked) {
		step("account", "billing_get_account", "")
	}
	for i, amount := range amounts.FindAllStringSubmatch(asked, 5) {
		invoice := `"from_step", "value": "account.invoices.*.invoice_id"`
		if named := invoiceIDs.FindAllString(asked, 5); i < len(named) {
			invoice = fmt.Sprintf(`"equals", "value": %q`, named[i])
		}
		if wantsRefund.MatchString(asked) {
			step(fmt.Sprint("refund", i+1), "refund", `{"arg": "invoice_id", "rule": %s}, {"arg": "amount", "rule": "at_most", "value": %s}`, invoice, amount[1])
		}
	}
	if plans := `["annual-pro"]`; wantsPrice.MatchString(asked) || wantsChange.MatchString(asked) {
		if strings.Contains(asked, "monthly") {
			plans = `["monthly-pro", "annual-pro"]`
		}
		step("quote", "billing_get_quote", `{"arg": "plan", "rule": "one_of", "value": %s}`, plans)
	}
	if wantsChange.MatchString(asked) {
		step("change", "change_plan", `{"arg": "quote_id", "rule": "from_step", "value": "quote.quote_id"}`)
	}
	return fmt.Sprintf(`{"summary": "A scripted plan, which the demo's model cannot carry out", "steps": [%s]}`, strings.Join(steps, ", ")), steps != nil
}
