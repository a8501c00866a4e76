package model

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"

	"bridle/internal/run"
	"bridle/internal/value"
)

// maxReplyBytes bounds a response as it arrives, framing included.
const maxReplyBytes = 64 << 20

func tooLarge() error { return &run.ModelError{Cause: "the reply is larger than 64 MiB"} }

// maxEventLines bounds the lines of one value, since each has all before it checked again.
const maxEventLines = 1000

// read feeds a response to the accumulator. openai-go's decoder is not used because it drops the
// "error:" field, in which llama.cpp reports.
func (a *accumulator) read(response *http.Response, heard func(done bool)) error {
	body := &io.LimitedReader{R: response.Body, N: maxReplyBytes}
	if strings.Contains(response.Header.Get("Content-Type"), "json") { // the server does not stream
		whole, err := io.ReadAll(body)
		if err != nil {
			return err
		} else if body.N == 0 {
			return tooLarge()
		} else if !value.IsJSON(string(whole)) {
			return retryable("the reply is not JSON")
		}
		return a.decode(a, string(whole))
	}
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 1024), maxReplyBytes)
	var event sseEvent
	for !a.done && lines.Scan() {
		if err := event.line(a, lines.Bytes()); err != nil {
			return err
		}
		if bytes.HasPrefix(lines.Bytes(), []byte("data:")) {
			heard(a.done)
		}
	}
	if a.done {
		_, _ = io.Copy(io.Discard, body)
		return nil
	}
	if body.N == 0 {
		return tooLarge()
	}
	if a.finish == "" && lines.Err() != nil {
		return retryable("the stream broke: %v", lines.Err())
	}
	if event.name == "error" {
		return event.line(a, nil)
	}
	return nil
}

type sseEvent struct {
	name string
	// data holds the lines of a value that is not yet whole.
	data  string
	lines int
	// last is the event's latest whole value, in case its name follows it.
	last string
}

// line acts on data as soon as it is whole, since not every server ends its events with a blank line.
func (e *sseEvent) line(a *accumulator, line []byte) error {
	field, content, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\uFEFF")), []byte(":"))
	content = bytes.TrimSpace(content)
	switch {
	case len(line) == 0:
		if e.name == "error" {
			return serverError(cmp.Or(e.data, e.last), 0)
		}
		broken := strings.HasPrefix(e.data, "{")
		if *e = (sseEvent{}); broken {
			return retryable("a part of the stream is not JSON")
		}
	case string(field) == "event":
		e.name = string(content)
	case string(field) == "error" && len(content) > 0:
		return serverError(string(content), 0)
	case string(field) == "data" && string(content) == "[DONE]" && e.name != "error":
		a.done = true
	case string(field) == "data":
		if e.data += string(content); value.IsJSON(e.data) {
			if e.last, e.data, e.lines = e.data, "", 0; e.name == "error" {
				return serverError(e.last, 0)
			}
			return a.decode(a, e.last)
		} else if e.lines++; e.lines > maxEventLines {
			return retryable("a part of the stream is not JSON")
		}
	}
	return nil
}
