package delivery_test

import (
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"bridle/internal/deliver"
	"bridle/internal/run"
	. "bridle/internal/testkit"
)

// A mailbox is an SMTP session that takes mail after a sign-in.
type mailbox struct {
	received chan email
	signedIn bool
	to       []string
}

type email struct {
	to            []string
	header        mail.Header
	subject, text string
}

func (*mailbox) AuthMechanisms() []string { return []string{sasl.Plain} }
func (*mailbox) Reset()                   {}
func (*mailbox) Logout() error            { return nil }

func (m *mailbox) Auth(string) (sasl.Server, error) {
	return sasl.NewPlainServer(func(_, user, password string) error {
		m.signedIn = user == "bridle" && password == "mail-password"
		return nil
	}), nil
}

func (m *mailbox) Mail(string, *smtp.MailOptions) error {
	if !m.signedIn {
		return errors.New("sign in first")
	}
	return nil
}

func (m *mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	m.to = append(m.to, to)
	return nil
}

func (m *mailbox) Data(r io.Reader) error {
	message, err := mail.ReadMessage(r)
	if err != nil {
		return err
	}
	text, readErr := io.ReadAll(quotedprintable.NewReader(message.Body))
	subject, err := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	m.received <- email{m.to, message.Header, subject, string(text)}
	return errors.Join(readErr, err)
}

// mailServer starts an SMTP server, and returns the start of a destination that uses it.
func mailServer(t *testing.T, secure *tls.Config) (destination string, next func() email) {
	received := make(chan email, 10)
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &mailbox{received: received}, nil }))
	server.AllowInsecureAuth = true
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	OK(t, err)
	scheme := "smtp"
	if secure != nil {
		scheme, listener = "smtps", tls.NewListener(listener, secure)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	destination = fmt.Sprintf(`destinations: [{name: mail, kind: email, url: "%s://%s", username: bridle, password: mail-password, from: bridle@example.com, agents: ["*"], `, scheme, listener.Addr())
	return destination, func() (e email) {
		t.Helper()
		select {
		case e = <-received:
		case <-time.After(time.Minute):
			t.Fatal("no mail came")
		}
		return e
	}
}

func addressOf(w *World, p Person) (address string) {
	OK(w.T, w.App.Pool.QueryRow(w.T.Context(), "SELECT email FROM users WHERE id = $1", p.ID).Scan(&address))
	return address
}

func TestAConclusionGoesByEmailAndItsTextStaysText(t *testing.T) {
	destination, next := mailServer(t, nil)
	w := Start(t, destination+`to: [ops@example.com, requester]}]`)
	user := w.NewUser("acme")
	task := answered(w, user, "Grüße\r\nBcc: other@example.com\r\n.\r\n<b>bold</b>")

	got := next()
	Equal(t, got.to, slices.Sorted(slices.Values([]string{"ops@example.com", addressOf(w, user)})))
	Equal(t, got.subject, "Task completed: Grüße Bcc: other@example.com . <b>bold</b>")
	Equal(t, got.header.Get("To")+got.header.Get("Bcc"), "undisclosed-recipients:;")
	Contains(t, got.header.Get("Content-Type"), "text/plain")
	Contains(t, got.text, "<b>bold</b>", "No writes were made.", w.Client.URL+"/tasks/"+task.ID.String())
	Contains(t, got.header.Get("Message-Id"), reaches(w.Person, task, deliver.Delivered).ID.String())
}

func TestMailGoesOverTLSOnlyToAServerThatIsTrusted(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("SSL_CERT_FILE is not read here")
	}
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	destination, next := mailServer(t, &tls.Config{Certificates: donor.TLS.Certificates})
	w := Start(t, destination+`to: [ops@example.com]}]`)
	Contains(t, reaches(w.Person, answered(w, w.Person, "Hello"), deliver.Undelivered).Error, "certificate")
	w.Stop()

	roots := filepath.Join(t.TempDir(), "roots.pem")
	OK(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}), 0o600))
	Serve(t, []string{"SSL_CERT_FILE=" + roots, "BRIDLE_SECRET_KEY=" + w.App.SecretKey}, "serve", "--data", t.TempDir(), "--database-url", w.App.DatabaseURL)
	Contains(t, next().header.Get("To"), "ops@example.com")
}

func TestApproversAreMailedALinkThatDecidesNothing(t *testing.T) {
	destination, next := mailServer(t, nil)
	w := Start(t, destination+`to: [approvers], events: [task.waiting, task.concluded]}]`,
		`agents: [{name: support, tools: ["billing_*"], approval: {roles: [finance], not_requester: true}}]`)
	requester, approver := w.NewUser("acme", "finance"), w.NewUser("acme", "finance")
	w.NewUser("acme")
	w.NewUser("globex", "finance")
	w.NewUser("default", "finance")
	w.Model.Replies(Plan(Step("billing_change")))
	task := requester.Submit("support", "Change it")

	got, approval := next(), requester.Asked(task, run.KindPlan)
	Equal(t, got.to, []string{addressOf(w, approver)})
	Contains(t, got.text, w.Client.URL+"/inbox/"+approval.ID, "A test plan")
	_, page := approver.Page("/inbox/" + approval.ID)
	Contains(t, page, "A test plan")

	approver.Decide(requester.Asked(task, run.KindPlan), run.Reject, "")
	requester.Ends(task, run.Rejected)
	Eventually(t, "the conclusion has nobody to go to", func() bool { return deliveries(w.Person, task)[1].State == deliver.Skipped })
}

func TestSlackIsSentPlainTextAndItsAddressIsASecret(t *testing.T) {
	slack := newReceiver(t)
	w := Start(t, fmt.Sprintf(`destinations: [{name: ops, kind: slack, url: "%s/T0/B0/credential", agents: [main]}]`, slack.URL))
	task := answered(w, w.Person, "<!channel> <https://example.com|click> "+strings.Repeat("é", 5000))

	got := slack.gets(1)
	Contains(t, got.at("text"), "&lt;!channel&gt;")
	Equal(t, got.at("blocks.#.text.type"), `["plain_text","plain_text","mrkdwn"]`)
	Contains(t, got.at("blocks.1.text.text"), "<!channel>", "No writes were made.")
	Equal(t, utf8.RuneCountInString(got.at("blocks.1.text.text")) <= 3000, true)
	Equal(t, got.at("blocks.2.text.text"), "<"+w.Client.URL+"/tasks/"+task.ID.String()+"|Open the task>")

	export, err := w.Client.Raw(t.Context(), "GET /config", "", nil)
	OK(t, err)
	Lacks(t, string(export), "credential")
	w.Apply(string(export))
	slack.answers(func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "Cannot POST "+r.URL.Path, http.StatusNotFound)
	})
	failed := reaches(w.Person, answered(w, w.Person, "Again"), deliver.Undelivered)
	Contains(t, failed.Error, "404")
	Lacks(t, failed.Error, "credential")
}
