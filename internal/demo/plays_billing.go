package demo

import (
	"fmt"
	"regexp"

	"bridle/internal/scripted"
)

const supportRole = "the support agent of a billing company"

var billingPlays = []play{
	{Agent: "support", Suggestion: "Switch me to the annual plan", Role: supportRole, Asked: regexp.MustCompile(`(?i)(switch|move|change).*annual`), Turn: switchPlan},
	{Agent: "support", Suggestion: "Refund $10 of my last invoice", Role: supportRole, Asked: regexp.MustCompile(`(?i)refund \$10 `), Turn: refundInvoice},
}

func switchPlan(r scripted.Request) scripted.Reply {
	switch {
	case r.Planning():
		return scripted.Say(`{"summary": "Move the account to the annual plan", "steps": [
			{"id": "account", "intent": "Check the current plan", "tool": "billing_get_account", "max_calls": 1},
			{"id": "quote", "intent": "Get a quote", "tool": "billing_get_quote", "max_calls": 1, "required": true,
			 "limits": [{"arg": "plan", "rule": "equals", "value": "annual-pro"}]},
			{"id": "change", "intent": "Apply the quote", "tool": "change_plan", "required": true,
			 "limits": [{"arg": "quote_id", "rule": "from_step", "value": "quote.quote_id"}]}]}`)
	case failed(r):
		return giveUp(r)
	case len(r.Called) == 0:
		return scripted.Use("billing_get_account", `{}`).And("billing_get_quote", `{"plan": "annual-pro"}`)
	case r.Result("change_plan", "status") == "":
		return scripted.Use("change_plan", fmt.Sprintf(`{"quote_id": %q}`, r.Result("billing_get_quote", "quote_id")))
	}
	return scripted.Say("You are on the annual plan from %s, at $%s a year.", r.Result("change_plan", "starts"), r.Result("billing_get_quote", "price"))
}

func refundInvoice(r scripted.Request) scripted.Reply {
	switch {
	case r.Planning():
		return scripted.Say(`{"summary": "Refund $10 of the last invoice", "steps": [
			{"id": "account", "intent": "Find the invoice", "tool": "billing_get_account", "max_calls": 1, "required": true},
			{"id": "refund", "intent": "Pay back $10", "tool": "refund", "required": true, "limits": [
			  {"arg": "invoice_id", "rule": "from_step", "value": "account.invoices.*.invoice_id"}, {"arg": "amount", "rule": "at_most", "value": 10}]}]}`)
	case failed(r):
		return giveUp(r)
	case len(r.Called) == 0:
		return scripted.Use("billing_get_account", `{}`)
	case len(r.Called) == 1:
		return scripted.Use("refund", fmt.Sprintf(`{"invoice_id": %q, "amount": 10}`, r.Result("billing_get_account", "invoices.0.invoice_id")))
	}
	return scripted.Say("I refunded $10 of invoice %s.", r.Result("refund", "invoice_id"))
}
