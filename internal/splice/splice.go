// Package splice stores each model request as a change to the one before it.
package splice

import (
	"bytes"
	"crypto/sha256"
	"hash"
	"iter"
	"slices"

	"bridle/internal/value"
)

// A Splice stores a request's body as a change to the run's request before it, so that storage
// grows with what is new.
type Splice struct {
	// Head and Tail count the bytes shared with the start and the end of the request before.
	Head  int    `json:"head,omitzero"`
	Parts []Part `json:"parts,omitempty"`
	Tail  int    `json:"tail,omitzero"`
	// Hash is the SHA-256 of the whole body.
	Hash []byte `json:"sha256"`
}

// A Part is new bytes and then, if Call is set, that call's result as a JSON string.
type Part struct {
	Bytes value.Bytes `json:"bytes,omitempty"`
	Call  int         `json:"call,omitzero"`
}

// worthQuoting is the shortest result that is cheaper to refer to than to repeat.
const worthQuoting = 64

// A Splicer describes one run's requests, each as a change to the one before.
type Splicer struct {
	// Last is the body of the run's last request.
	Last Body
	// start is the hash of the first hashed bytes of Last, so that a long transcript is not hashed at every turn.
	start  hash.Cloner
	hashed int
}

func (p *Splicer) sum(body Body, shared int) []byte {
	if p.start == nil || shared < p.hashed {
		p.start, p.hashed = sha256.New().(hash.Cloner), 0 //nolint:forcetypeassert // the standard library's hashes all are
	}
	buffer := value.BorrowBuffer()
	defer buffer.Return()
	unhashed := buffer[:0]
	for _, section := range body.from(p.hashed) {
		unhashed = append(unhashed, section...)
	}
	_, _ = p.start.Write(unhashed[:shared-p.hashed])
	whole, _ := p.start.Clone() // it fails only for a hash that cannot be cloned
	_, _ = whole.Write(unhashed[shared-p.hashed:])
	p.hashed = shared
	return whole.Sum(nil)
}

// Splice describes the body of the next request. results yields, newest first, those that it may quote.
func (p *Splicer) Splice(body Body, results iter.Seq2[int, string]) Splice {
	s := Splice{Head: sharedHead(p.Last, body)}
	rest := body.from(s.Head)
	if s.Tail = sharedTail(p.Last.from(s.Head), rest); s.Tail > 0 {
		last := &rest[len(rest)-1]
		*last = (*last)[:len(*last)-s.Tail]
	}
	s.Hash, p.Last = p.sum(body, s.Head), body

	// The parts are found from the end, since the newest results are the likeliest to be there.
	quotedNext := 0
	keep := func(sections ...string) {
		for _, section := range slices.Backward(sections) {
			if part := (Part{value.Bytes(value.Shared(section)), quotedNext}); part != (Part{}) {
				s.Parts, quotedNext = append(s.Parts, part), 0
			}
		}
	}
	for call, text := range results {
		if len(text) < worthQuoting {
			continue
		}
		before, after := cutAtLast(rest, text)
		if before == nil {
			break
		}
		keep(after...)
		rest, quotedNext = before, call
	}
	keep(rest...)
	slices.Reverse(s.Parts)
	return s
}

// cutAtLast returns what stands around the last place where one section holds a text as a JSON string, or nothing.
func cutAtLast(body Body, text string) (before, after Body) {
	if len(text) > body.Size() {
		return nil, nil
	}
	buffer := value.BorrowBuffer()
	defer buffer.Return()
	quoted := value.AppendQuoted(buffer[:0], text)
	for i, section := range slices.Backward(body) {
		for at := len(section) - len(quoted); at >= 0; at-- { // strings.LastIndex would hash every byte
			if section[at] == '"' && section[at:at+len(quoted)] == string(quoted) {
				return append(body[:i:i], section[:at]), append(Body{section[at+len(quoted):]}, body[i+1:]...)
			}
		}
	}
	return nil, nil
}

// Apply makes the next body of the one before, which it overwrites. result gives a call's result.
func (s Splice) Apply(body []byte, result func(call int) string) []byte {
	if s.Head+s.Tail > len(body) { // an earlier result could not be read, which Matches will show
		return nil
	}
	tail := bytes.Clone(body[len(body)-s.Tail:])
	body = body[:s.Head]
	for _, part := range s.Parts {
		if body = append(body, part.Bytes...); part.Call != 0 {
			body = value.AppendQuoted(body, result(part.Call))
		}
	}
	return append(body, tail...)
}

// Matches reports whether a body is the one that was sent. A request from which a name has been erased has no hash.
func (s Splice) Matches(body []byte) bool {
	sum := sha256.Sum256(body)
	return len(s.Hash) == 0 && body != nil || bytes.Equal(sum[:], s.Hash)
}
