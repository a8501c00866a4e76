package document

import (
	"bytes"
	"errors"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/draw"

	"bridle/internal/content"
)

// photo is a JPEG whose top left corner is white, with an Exif orientation.
func photo(orientation byte) []byte {
	picture := image.NewGray(image.Rect(0, 0, 64, 32))
	draw.Draw(picture, image.Rect(0, 0, 16, 16), image.White, image.Point{}, draw.Src)
	var file bytes.Buffer
	_ = jpeg.Encode(&file, picture, nil)
	exif := "Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string([]byte{orientation}) + "\x00\x00"
	return slices.Concat([]byte{0xFF, 0xD8, 0xFF, exifMarker, 0, byte(len(exif) + 2)}, []byte(exif), file.Bytes()[2:])
}

func fitted(t *testing.T, file []byte) (content.Image, image.Image) {
	t.Helper()
	got := FitImage(t.Context(), "a", file)
	picture, _, err := image.Decode(strings.NewReader(got.Bytes))
	if err != nil || picture.Bounds().Size() != image.Pt(got.Width, got.Height) || got.Size > imageBytes || max(got.Width, got.Height) > imageEdge {
		t.Fatalf("%d by %d, %d bytes: %s %v", got.Width, got.Height, got.Size, got.Problem, err)
	}
	return got, picture
}

func isWhite(picture image.Image, at image.Point) bool {
	red, _, _, _ := picture.At(at.X, at.Y).RGBA()
	return red > 0xE000
}

func TestAPhotoIsTurnedUprightAndLosesItsExif(t *testing.T) {
	for i, corner := range []image.Point{{2, 2}, {60, 2}, {60, 28}, {2, 28}, {2, 2}, {28, 2}, {28, 60}, {2, 60}} {
		if got, picture := fitted(t, photo(byte(i+1))); !isWhite(picture, corner) || (got.Width > got.Height) != (i < 4) || strings.Contains(got.Bytes, "Exif") {
			t.Errorf("orientation %d is not undone", i+1)
		}
	}
}

func TestAnyImageIsMadeFitToSend(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 1700, 1700))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	var large, empty, moving bytes.Buffer
	_ = errors.Join(png.Encode(&large, noise), png.Encode(&empty, image.NewNRGBA(image.Rect(0, 0, 5000, 1))), gif.Encode(&moving, image.NewGray(image.Rect(0, 0, 9, 9)), nil))
	fitted(t, large.Bytes())
	if _, picture := fitted(t, empty.Bytes()); !isWhite(picture, image.Point{}) {
		t.Error("what is transparent is not white")
	}
	if got, _ := fitted(t, moving.Bytes()); got.Type != "image/png" {
		t.Errorf("a GIF became %s", got.Type)
	}
	for file, cause := range map[string]string{"<svg/>": "not a PNG", string(photo(1)[:300]): "damaged", "GIF89a\xff\xff\xff\xff\x00\x00\x00": "too many"} {
		if got := FitImage(t.Context(), "a", []byte(file)); !strings.Contains(got.Problem, cause) || got.Key != "" {
			t.Errorf("%.20q gave %q, want %s", file, got.Problem, cause)
		}
	}
}

func TestScansComeAFewAtATime(t *testing.T) {
	d, err := Read(t.Context(), "a.pdf", []byte(pdfOf("", inlineImage, at(700, 50, "Text"), inlineImage, inlineImage)))
	page, scans := d.LinesWithScans(Window{Bytes: 999}, 2)
	rest, later := d.LinesWithScans(Window{First: page.Next, Bytes: 999}, 2)
	if err != nil || page.Text+rest.Text != d.Text || rest.Text != "## Page 4\n" || !slices.Equal(scans, []Scan{{1, 1}, {3, 7}}) || !slices.Equal(later, []Scan{{4, 9}}) {
		t.Errorf("%+v %v, and then %+v %v (%v)", page, scans, rest, later, err)
	}
}

func FuzzExif(f *testing.F) {
	f.Add(photo(6)[:60])
	f.Fuzz(func(t *testing.T, file []byte) {
		if orientation, has := exifOrientation(file); orientation != 0 && !has || has && !bytes.Contains(file, []byte("Exif")) {
			t.Fatalf("%q has the orientation %d", file, orientation)
		}
	})
}
