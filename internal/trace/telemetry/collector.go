package telemetry

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"bridle/internal/httpx"
	"bridle/internal/live"
)

// A collector is sent spans by OTLP over HTTP. OpenTelemetry's own client for that would link all of gRPC.
type collector struct {
	address string
	header  http.Header
	gzip    bool
	web     *http.Client
}

// setting reads an OTEL_EXPORTER_OTLP_ variable, of which the one for traces comes first.
func setting(name string) string {
	return strings.TrimSpace(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name)))
}

func newCollector() (*collector, error) {
	if setting("PROTOCOL") == "grpc" {
		return nil, errors.New("set OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf and the collector's HTTP address, usually port 4318")
	}
	address, err := url.Parse(setting("ENDPOINT"))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT must start with http:// or https://")
	} else if os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") == "" { // which would be the whole address
		address = address.JoinPath("v1/traces")
	}
	timeout, err := strconv.Atoi(cmp.Or(setting("TIMEOUT"), "10000"))
	if err != nil {
		return nil, errors.New("OTEL_EXPORTER_OTLP_TIMEOUT must be a number of milliseconds")
	}
	secure, err := tlsSettings()
	if err != nil {
		return nil, err
	}
	c := &collector{address: address.String(), header: http.Header{}, gzip: setting("COMPRESSION") == "gzip", web: &http.Client{
		Timeout: time.Duration(timeout) * time.Millisecond, CheckRedirect: httpx.SameOrigin,
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: secure, ForceAttemptHTTP2: true, IdleConnTimeout: time.Minute},
	}}
	for pair := range strings.FieldsFuncSeq(setting("HEADERS"), func(r rune) bool { return r == ',' }) {
		name, escaped, paired := strings.Cut(pair, "=")
		content, err := url.PathUnescape(escaped)
		if !paired || err != nil {
			return nil, errors.New("OTEL_EXPORTER_OTLP_HEADERS must be name=value pairs between commas, with each value percent-encoded")
		}
		c.header.Set(strings.TrimSpace(name), strings.TrimSpace(content))
	}
	c.header.Set("Content-Type", "application/x-protobuf")
	if c.gzip {
		c.header.Set("Content-Encoding", "gzip")
	}
	return c, nil
}

func tlsSettings() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if file := setting("CERTIFICATE"); file != "" {
		authorities, err := os.ReadFile(file) //nolint:gosec // the operator names it
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CERTIFICATE: %w", cmp.Or(err, errors.New("the file holds no PEM certificate")))
		}
	}
	if file := setting("CLIENT_CERTIFICATE"); file != "" {
		own, err := tls.LoadX509KeyPair(file, setting("CLIENT_KEY"))
		if err != nil {
			return nil, fmt.Errorf("OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE and _CLIENT_KEY: %w", err)
		}
		config.Certificates = []tls.Certificate{own}
	}
	return config, nil
}

func (*collector) Start(context.Context) error { return nil }

func (c *collector) Stop(context.Context) error {
	c.web.CloseIdleConnections()
	return nil
}

// UploadTraces tries again while the collector is busy or out of reach, until ctx ends, as it does after OTEL_BSP_EXPORT_TIMEOUT.
func (c *collector) UploadTraces(ctx context.Context, spans []*otlp.ResourceSpans) error {
	// TracesData has the bytes of an export request, whose own type is in a package that imports gRPC.
	body, err := proto.Marshal(&otlp.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	if c.gzip {
		var packed bytes.Buffer
		writer := gzip.NewWriter(&packed)
		_, _ = writer.Write(body) // a buffer takes all
		_ = writer.Close()
		body = packed.Bytes()
	}
	for pause := time.Second; ; pause = min(2*pause, 30*time.Second) {
		again, after, err := c.post(ctx, body)
		if !again || !live.Pause(ctx, max(pause, after)) {
			return err
		}
	}
}

// post also reports whether OTLP allows another try, and the least wait that the collector asked for.
func (c *collector) post(ctx context.Context, body []byte) (again bool, after time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address, bytes.NewReader(body))
	if err != nil {
		return false, 0, err
	}
	request.Header = c.header
	response, err := c.web.Do(request)
	if err != nil {
		_, refused := errors.AsType[*tls.CertificateVerificationError](err)
		return !refused, 0, err
	}
	defer response.Body.Close()
	reply, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // the status decides
	if response.StatusCode/100 == 2 {
		return false, 0, nil
	}
	busy := []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
	return slices.Contains(busy, response.StatusCode), httpx.RetryAfter(response.Header), fmt.Errorf("the collector answered %s: %q", response.Status, reply)
}
