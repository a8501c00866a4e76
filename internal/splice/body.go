package splice

import "strings"

// A Body is a request's bytes, in sections such as messages. A run's next request shares the sections that it
// repeats, so building it and comparing it cost only what is new.
type Body []string

// Size is the number of bytes.
func (b Body) Size() (size int) {
	for _, section := range b {
		size += len(section)
	}
	return size
}

// String joins the sections.
func (b Body) String() string { return strings.Join(b, "") }

// LastByte is that of a body which is not empty.
func (b Body) LastByte() byte {
	if last := b[len(b)-1]; last != "" {
		return last[len(last)-1]
	}
	return b[:len(b)-1].LastByte()
}

// from returns a new list of the sections, without the first so many bytes.
func (b Body) from(offset int) Body {
	for ; len(b) > 0; offset, b = offset-len(b[0]), b[1:] {
		if offset < len(b[0]) {
			return append(Body{b[0][offset:]}, b[1:]...)
		}
	}
	return nil
}

// sharedHead counts the bytes with which two bodies both begin, however they are divided.
func sharedHead(a, b Body) (shared int) {
	for x, y := "", ""; ; {
		for ; x == "" && len(a) > 0; a = a[1:] {
			x = a[0]
		}
		for ; y == "" && len(b) > 0; b = b[1:] {
			y = b[0]
		}
		n := min(len(x), len(y))
		if n == 0 || x[:n] != y[:n] { // a shared section is equal to itself at once
			for i := 0; i < n && x[i] == y[i]; i++ {
				shared++
			}
			return shared
		}
		shared, x, y = shared+n, x[n:], y[n:]
	}
}

// sharedTail counts the bytes with which the last sections of two bodies both end.
func sharedTail(a, b Body) (shared int) {
	if len(a) == 0 || len(b) == 0 {
		return 0
	}
	x, y := a[len(a)-1], b[len(b)-1]
	if x == y {
		return len(x)
	}
	for shared < min(len(x), len(y)) && x[len(x)-1-shared] == y[len(y)-1-shared] {
		shared++
	}
	return shared
}
