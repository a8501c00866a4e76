package splice

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"bridle/internal/content"
)

// A body is built, compared and stored with a slot where each image's base64 belongs: the image's key and size
// between two NULs, which JSON cannot hold. The key is a hash, so the body's own hash fixes every byte that is sent.
const slotEdge = "\x00"

// AppendSlot adds the slot of an image.
func AppendSlot(body []byte, image content.Part) []byte {
	return fmt.Appendf(body, slotEdge+"%s %d"+slotEdge, image.Key, image.Size)
}

// cutSlot returns what stands before the first slot, its image, and what follows. Without a slot the image is zero.
func cutSlot(section string) (before string, image content.Part, after string) {
	before, rest, _ := strings.Cut(section, slotEdge)
	slot, after, closed := strings.Cut(rest, slotEdge)
	if !closed {
		return section, image, ""
	}
	key, digits, _ := strings.Cut(slot, " ")
	size, err := strconv.Atoi(digits)
	if err != nil {
		return section, image, ""
	}
	return before, content.Part{Key: key, Size: size}, after
}

// FilledSize is the length of a body as it is sent.
func (b Body) FilledSize() (size int) {
	for _, section := range b {
		for section != "" {
			before, image, after := cutSlot(section)
			size, section = size+len(before)+base64.StdEncoding.EncodedLen(image.Size), after
		}
	}
	return size
}

// Fill reads a body as it is sent. It fetches each image when it comes to it, and so holds one at a time.
func (b Body) Fill(fetch func(content.Part) ([]byte, error)) io.Reader {
	return &filler{sections: b, fetch: fetch}
}

type filler struct {
	// What is left to read is ready, the image next, the rest of their section, and the other sections.
	ready, rest string
	next        content.Part
	sections    Body
	fetch       func(content.Part) ([]byte, error)
}

// Read fills p from as many sections as it takes, since each read becomes a packet.
func (f *filler) Read(p []byte) (n int, err error) {
	for n < len(p) {
		switch {
		case f.ready != "":
			copied := copy(p[n:], f.ready)
			n, f.ready = n+copied, f.ready[copied:]
		case f.next.Key != "":
			image, err := f.fetch(f.next)
			if err != nil {
				return n, err
			} else if *content.PartOf(string(image)) != f.next {
				return n, errors.New("a stored image does not match its hash")
			}
			f.ready, f.next = base64.StdEncoding.EncodeToString(image), content.Part{}
		case f.rest != "":
			f.ready, f.next, f.rest = cutSlot(f.rest)
		case len(f.sections) > 0:
			f.rest, f.sections = f.sections[0], f.sections[1:]
		default:
			return n, io.EOF
		}
	}
	return n, nil
}

// Blank returns a body with a text in place of each image.
func Blank(body, text string) (blank []byte) {
	for body != "" {
		before, image, after := cutSlot(body)
		if blank, body = append(blank, before...), after; image.Key != "" {
			blank = append(blank, text...)
		}
	}
	return blank
}
