package document

import (
	"regexp"
	"strings"
	"unicode"
)

// A picture is not read. The text says where it stands, and a warning says when pictures are most of a file.
type picture struct {
	alt string
	// area is in square inches, or 0 if the file does not say.
	area float64
	// ornament is true when its author says that it means nothing.
	ornament bool
}

const (
	// largeArea is more square inches than a logo, a signature or a letterhead's banner takes.
	largeArea = 9
	// textPerArea is about how many bytes of text fill a square inch.
	textPerArea = 50
	// unknownArea is what a picture of no stated size counts for, so that it outweighs only a line of text.
	unknownArea = 2
)

const aPicture = "[picture]"

var pictureMark = regexp.MustCompile(`\[picture(?:: [^\[\]]*)?\]`)

// fileAddress matches where a picture came from, which Office puts in its alt text unasked.
var fileAddress = regexp.MustCompile(`\A\w+:(?:\\|//)`)

// mark counts a picture, and returns what stands for it in the text.
func (d *draft) mark(p picture) string {
	if d.pictures = true; p.area >= largeArea {
		d.pictured += p.area
	} else if p.ornament {
		return ""
	} else if p.area == 0 {
		d.pictured += unknownArea
	}
	mark := aPicture
	if alt := strings.NewReplacer("[", "(", "]", ")").Replace(oneLine(p.alt)); alt != "" && !fileAddress.MatchString(alt) {
		mark = "[picture: " + alt + "]"
	}
	if !d.hold(len(mark)) {
		return ""
	}
	return mark
}

func withoutPictures(text string) string {
	if !strings.Contains(text, "[picture") {
		return text
	}
	return strings.TrimSpace(pictureMark.ReplaceAllString(text, ""))
}

// onlyPictures reports whether a text marks some pictures, and has no words beside them.
func onlyPictures(text string) bool {
	rest := withoutPictures(text)
	return rest != text && !strings.ContainsFunc(rest, func(r rune) bool { return !unicode.IsSpace(r) && !strings.ContainsRune("|-;#", r) })
}

// mostlyPictures reports whether the pictures marked since it was last asked take more room than a text.
func (d *draft) mostlyPictures(text string) bool {
	area := d.pictured
	d.pictured = 0
	return area > 0 && area*textPerArea > float64(len(withoutPictures(text))) || onlyPictures(text)
}

func (d *draft) warnIfMostlyPictures(text string) {
	if d.mostlyPictures(text) {
		d.warn("It is mostly pictures, as a scan is, and what those show is not in the text.")
	}
}
