package standin

import (
	"errors"
	"io"
	"log"
	"mime"
	"mime/quotedprintable"
	"net/http"
	"net/mail"
	"strings"

	"github.com/emersion/go-smtp"
	"github.com/go-json-experiment/json"
)

// A mailbox prints mail, and passes none on.
type mailbox struct {
	out *log.Logger
	to  []string
}

func (m *mailbox) Reset()                             { m.to = nil }
func (*mailbox) Logout() error                        { return nil }
func (*mailbox) Mail(string, *smtp.MailOptions) error { return nil }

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
	m.out.Printf("MAIL to %s: %s\n%s\n", strings.Join(m.to, ", "), subject, text)
	return errors.Join(readErr, err)
}

// A receiver prints webhooks. A real one checks their signature first, with a Standard Webhooks library.
type receiver struct{ out *log.Logger }

func (h receiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var message struct {
		Type string `json:"type"`
		Data struct {
			Outcome string `json:"outcome"`
			Answer  string `json:"answer"`
		} `json:"data"`
	}
	if err := json.UnmarshalRead(r.Body, &message); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	h.out.Printf("WEBHOOK %s, %s: %q", message.Type, message.Data.Outcome, message.Data.Answer)
}
