// Package pages_test checks, in a browser, what every page promises: typing is safe, and a keyboard is enough.
package pages_test

import (
	"testing"

	"bridle/internal/client"
	"bridle/internal/identity"
	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
	"bridle/internal/testkit/browser"
)

func TestMain(m *testing.M) { Main(m) }

var (
	changePlan = Plan(Step("billing_change"))
	change     = Use("billing_change", `{"quote_id":"q_77"}`)
)

// asAdmin opens Home at an address of the world's, as a new admin.
func asAdmin(w *World, address string) *browser.Browser {
	w.T.Helper()
	const email, password = "admin@example.com", "a long password"
	API[identity.Person](w.Person, "POST /users", client.Fields{"email": email, "password": password, "tenant": "default", "roles": []string{"admin", "approver"}})
	b := browser.Open(w.T, address)
	b.TabTo("Email")
	b.Press(email + "\t" + password + "\r")
	b.Sees("Your tasks")
	return b
}
