package run

import (
	"crypto/sha256"
	"fmt"

	"github.com/google/uuid"
)

// SpanID names the span of a task's n-th "run", "request", "call" or "approval". It is derived, as the
// trace's id is the task's own, so every node gives the same one and nothing need be stored.
func SpanID(task uuid.UUID, of string, n int) [8]byte {
	sum := sha256.Sum256(fmt.Append(task[:], of, n))
	return [8]byte(sum[:8])
}

// Traceparent is the W3C header that makes a tool's work a child of its call's span.
func Traceparent(task uuid.UUID, call int) string {
	return fmt.Sprintf("00-%x-%x-01", task[:], SpanID(task, "call", call))
}
