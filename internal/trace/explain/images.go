package explain

import (
	"bytes"

	"bridle/internal/content"
	"bridle/internal/run"
	"bridle/internal/run/mask"
	"bridle/internal/splice"
)

// Images returns those that a row's events brought. A masked trace has none, since no mask can see into an image.
func (t *Trace) Images(row *Row) (images []content.Image) {
	for _, record := range row.records {
		if t.Mask == nil {
			images = append(images, run.ImagesIn(record.Event)...)
		}
	}
	return images
}

// imagesByKey returns all the task's images.
func (t *Trace) imagesByKey() map[string][]content.Image {
	byKey := map[string][]content.Image{}
	for _, image := range t.Images(&Row{records: t.Records}) {
		if image.Key != "" {
			byKey[image.Key] = []content.Image{image}
		}
	}
	return byKey
}

// withImages puts a request's images in their slots.
func (t *Trace) withImages(body []byte) ([]byte, error) {
	if t.Mask != nil {
		return splice.Blank(string(body), mask.Masked), nil
	}
	whole := splice.Body{string(body)}
	filled := bytes.NewBuffer(make([]byte, 0, whole.FilledSize()+bytes.MinRead))
	_, err := filled.ReadFrom(whole.Fill(func(image content.Part) ([]byte, error) { return []byte(t.Task.Parts.Read(image)), t.Err() }))
	return filled.Bytes(), err
}
