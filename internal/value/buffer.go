package value

import (
	"strings"
	"sync"
	"unique"
)

// A Buffer is scratch space that is used again and again, so that it makes no garbage.
type Buffer [32 << 10]byte

var buffers = sync.Pool{New: func() any { return new(Buffer) }}

// BorrowBuffer returns a Buffer that holds anything.
func BorrowBuffer() *Buffer {
	buffer, _ := buffers.Get().(*Buffer)
	return buffer
}

// Return gives the buffer back. Nothing may refer to it afterwards.
func (b *Buffer) Return() { buffers.Put(b) }

// worthSharing is the shortest text that Shared looks for.
const worthSharing = 256

// Shared returns a copy of a text. If anyone holds a unique.Handle of that text, as a run does of its
// instructions and its list of tools, it is their copy.
func Shared(text string) string {
	if len(text) < worthSharing {
		return strings.Clone(text)
	}
	return unique.Make(text).Value()
}
