package run

import (
	"slices"
	"strings"
	"time"

	"bridle/internal/content"
	"bridle/internal/value"
)

// Attached says that the requester has put files in the workspace. It is an event of the task as a whole.
type Attached struct {
	Files []Attachment `json:"files"`
	// WithMessage means that runs under way read them too, as they do the message that follows.
	WithMessage bool `json:"with_message,omitzero"`
}

// An Attachment is a file as a model can be shown it without a tool.
type Attachment struct {
	Path string `json:"path"`
	// Text is all that it says, if that is short.
	Text string `json:"text,omitempty"`
	// Images holds the file itself, or its scanned pages.
	Images []content.Image `json:"images,omitempty"`
	// Note is a sentence on what could not be read.
	Note string `json:"note,omitempty"`
}

// TooLongToShow is the Note of a file whose text does not fit.
const TooLongToShow = "It is too long to show here."

// An Attaching is an Attached in its place.
type Attaching struct {
	*Attached
	// Runs is how many runs had begun.
	Runs int
	At   time.Time
}

func (e *Attached) apply(t *Task, _ *Run) {
	t.Attached = append(t.Attached, Attaching{e, len(t.Runs), t.Now})
	for _, r := range t.Runs {
		if e.WithMessage && r.Conclusion == nil {
			r.tell(&Entry{Source: FromRequester, Attached: t.Attached})
		}
	}
}

// Images lists those of all the files.
func (e *Attached) Images() (images []content.Image) {
	for _, file := range e.Files {
		images = append(images, file.Images...)
	}
	return images
}

// ImagesIn returns the images that an event has brought to its task.
func ImagesIn(event Event) []content.Image {
	switch e := event.(type) {
	case *Attached:
		return e.Images()
	case *Resulted:
		return e.Images
	}
	return nil
}

// withoutBytes returns images as an event has them.
func withoutBytes(images []content.Image) []content.Image {
	images = slices.Clone(images)
	for i := range images {
		images[i].Name, images[i].Bytes = value.Clean(images[i].Name, 300), ""
	}
	return images
}

// Stored returns the event without the bytes of its images, which are stored beside it.
func (e Attached) Stored() *Attached {
	e.Files = slices.Clone(e.Files)
	for i := range e.Files {
		e.Files[i].Images = withoutBytes(e.Files[i].Images)
	}
	return &e
}

// ImageWeight is how many bytes of text would take as much of a model's context as the image does.
func ImageWeight(image content.Image) int { return image.Tokens() * bytesPerToken }

// attachedMark starts the line that names a message's files.
const attachedMark = "\n\nAttached, in the workspace: "

// Named returns a message with the names of the files.
func (e *Attached) Named(text string) string {
	for i, file := range e.Files {
		if i == 0 {
			text += attachedMark + file.Path
		} else {
			text += ", " + file.Path
		}
	}
	return text
}

// WithoutFiles returns a message as its writer typed it.
func WithoutFiles(message string) string {
	text, _, _ := strings.Cut(message, attachedMark)
	return text
}
