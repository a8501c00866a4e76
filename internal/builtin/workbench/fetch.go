package workbench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"

	htmltomarkdown "github.com/JohannesKaufmann/html-to-markdown/v2"
	"golang.org/x/net/html/charset"

	"bridle/internal/fault"
	"bridle/internal/plan"
	"bridle/internal/tool"
	"bridle/internal/value"
	"bridle/internal/workspace"
)

const (
	maxFetched   = 2 << 20
	maxRedirects = 5
)

func (b *Bench) fetchTool() Builtin {
	t := contract("web_fetch", tool.Read, "Get a public web page or file as text.", required("url", "string", "An http or https address."))
	t.Outbound, t.Timeout = true, tool.DefaultTimeout
	return define(b, t, b.fetch)
}

// reserved holds the ranges that net/netip counts as global, and that lead to no public host or
// can carry a private address within them.
var reserved = []string{"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4", "168.63.129.16/32", "::/8", "2001::/32", "2002::/16", "fec0::/10"}

// IsPublic reports whether an address is one of the Internet's.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(reserved, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}

// client checks each address as it is dialled, so a name cannot resolve to one thing for the check
// and another for the connection. It uses no proxy, which would dial in its place.
func (b *Bench) client(under []string) *http.Client {
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !b.Reachable(to.Addr()) {
			return errors.New("it is a private address")
		}
		return nil
	}}
	return &http.Client{
		Transport: &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true, ForceAttemptHTTP2: true},
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			next.Header.Del("Referer")
			bases, first := under, before[0].URL
			if len(bases) == 0 { // a person saw this address alone
				bases = []string{first.Scheme + "://" + first.Host, "https://" + first.Host}
			}
			if len(before) > maxRedirects {
				return errors.New("it redirects too often")
			} else if !plan.Within(next.URL.String(), bases) {
				return fmt.Errorf("it redirects to %.300s, which is outside what was approved", next.URL)
			}
			return nil
		},
	}
}

type fetchArguments struct {
	URL string `json:"url"`
}

func (b *Bench) fetch(ctx context.Context, c call, args fetchArguments) (tool.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, args.URL, nil)
	if err != nil {
		return tool.Response{}, fault.Invalid("%.200q is not a web address.", args.URL)
	}
	request.Header.Set("User-Agent", "Bridle")
	reply, err := b.client(c.Under).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return tool.Response{}, fault.Invalid("NOT_FETCHED: %v.", failure.Err)
	}
	defer reply.Body.Close()
	text, err := textOf(reply)
	switch {
	case err != nil:
		return tool.Response{}, fault.Invalid("NOT_FETCHED: %v.", err)
	case reply.StatusCode >= http.StatusBadRequest:
		return tool.Response{}, fault.Invalid("The server answered %s. %s", reply.Status, value.Cut(text, 1000))
	case len(text) > maxRead:
		return done("%s\n[The rest is left out.]", value.Cut(text, maxRead))
	}
	return done("%s", text)
}

func textOf(reply *http.Response) (string, error) {
	kind := reply.Header.Get("Content-Type")
	body, err := io.ReadAll(io.LimitReader(reply.Body, maxFetched))
	if err != nil {
		return "", err
	} else if workspace.IsBinary(body) {
		return fmt.Sprintf("[A binary file (%.100s), which cannot be shown as text.]", kind), nil
	}
	if !strings.Contains(kind, "html") && !strings.Contains(kind, "charset") {
		return string(body), nil
	}
	decoded, err := charset.NewReader(bytes.NewReader(body), kind)
	if errors.Is(err, io.EOF) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if strings.Contains(kind, "html") {
		body, err = htmltomarkdown.ConvertReader(decoded)
	} else {
		body, err = io.ReadAll(decoded)
	}
	return string(body), err
}
