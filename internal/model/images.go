package model

import (
	"bridle/internal/content"
	"bridle/internal/splice"
)

// AppendImages appends an element for each image, with a comma after it. The texts stand before its media type, between
// that and its base64, and after that.
func AppendImages(out []byte, images []content.Image, opening, between, closing string) []byte {
	for _, image := range images {
		out = splice.AppendSlot(append(out, opening+image.Type+between...), image.Part)
		out = append(out, closing+","...)
	}
	return out
}
