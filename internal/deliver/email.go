package deliver

import (
	"context"
	"errors"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"
	"github.com/wneessen/go-mail"

	"bridle/db"
	"bridle/internal/spec"
)

var errNobody = errors.New("there is nobody to tell")

func (c *Courier) sendEmail(ctx context.Context, to spec.Destination, row db.Delivery, l letter) error {
	recipients, err := c.recipients(ctx, to, row.Task, l.requester)
	if err != nil {
		return err
	} else if len(recipients) == 0 {
		return errNobody
	}
	m := mail.NewMsg(mail.WithNoDefaultUserAgent())
	if err := errors.Join(m.From(to.From), m.To(recipients...)); err != nil {
		return err
	}
	m.Subject(l.subject)
	// The same on every attempt, so a mailbox can drop a repeat.
	m.SetMessageIDWithValue(row.ID.String() + "@bridle.invalid")
	m.SetGenHeader("Auto-Submitted", "auto-generated")
	m.SetBodyString(mail.TypeTextPlain, l.action+": "+l.link+"\n\n"+l.text+"\n")
	client, err := mailClient(to)
	if err != nil {
		return err
	}
	return client.DialAndSendWithContext(ctx, m)
}

func (c *Courier) recipients(ctx context.Context, to spec.Destination, task uuid.UUID, requester string) (all []string, err error) {
	for _, name := range to.To {
		found := []string{name}
		switch name {
		case spec.ToRequester:
			account, _ := uuid.Parse(requester) // a service's customer has none
			found, err = c.Queries.DeliveryRequesterAddress(ctx, account)
		case spec.ToApprovers:
			found, err = c.Queries.DeliveryApproverAddresses(ctx, task)
		}
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	// Accounts that are not people have such addresses, and a server that refuses one refuses the whole message.
	all = slices.DeleteFunc(all, func(address string) bool { return strings.HasSuffix(address, ".invalid") })
	slices.Sort(all)
	return slices.Compact(all), nil
}

// mailClient insists on TLS, except to this machine or where an admin has waived it.
func mailClient(to spec.Destination) (*mail.Client, error) {
	server, err := url.Parse(string(to.URL))
	if err != nil {
		return nil, err
	}
	options, port, auth := []mail.Option{mail.WithTimeout(attemptLimit), mail.WithoutNoop(), mail.WithoutRset()}, 587, mail.SMTPAuthAutoDiscover
	switch host := server.Hostname(); {
	case server.Scheme == "smtps":
		options, port = append(options, mail.WithSSL()), 465
	case to.Plaintext || host == "localhost" || net.ParseIP(host).IsLoopback():
		options, auth = append(options, mail.WithTLSPolicy(mail.NoTLS)), mail.SMTPAuthPlainNoEnc
	default:
		options = append(options, mail.WithTLSPolicy(mail.TLSMandatory))
	}
	if given, err := strconv.Atoi(server.Port()); err == nil {
		port = given
	}
	if to.Username != "" {
		options = append(options, mail.WithSMTPAuth(auth), mail.WithUsername(to.Username), mail.WithPassword(string(to.Password)))
	}
	return mail.NewClient(server.Hostname(), append(options, mail.WithPort(port))...)
}
