package site

import (
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"

	"bridle/internal/value"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"
)

// readForm parses the body first, since echo's FormValue would hide a failure as an empty field.
func readForm(c echo.Context, limit int64) error {
	request := c.Request()
	if request.ContentLength > limit {
		return &http.MaxBytesError{Limit: limit}
	}
	request.Body = http.MaxBytesReader(c.Response(), request.Body, limit)
	_, err := c.FormParams()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); err != nil && !tooLarge {
		return echo.NewHTTPError(http.StatusBadRequest, "The form cannot be read.")
	}
	return err
}

// ID reads an id from an address. What is not one becomes the id of nothing, and so is not found.
func ID(text string) uuid.UUID {
	id, _ := uuid.Parse(text)
	return id
}

// Names splits a list that was typed with commas. It is nil for no text.
func Names(text string) (names []string) {
	for name := range strings.SplitSeq(text, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// A File is one that was chosen in a form.
type File struct {
	Name    string
	Content []byte
}

// asChosen undoes the only three escapes that the HTML standard has a browser make in a file's name.
var asChosen = strings.NewReplacer("%22", `"`, "%0A", "\n", "%0D", "\r")

// Files reads the files that were chosen in a field. The route's limit bounds them.
func Files(c echo.Context, field string) (files []File, err error) {
	form := c.Request().MultipartForm
	if form == nil {
		return nil, nil
	}
	for _, header := range form.File[field] {
		file, err := header.Open()
		if err != nil {
			return nil, err
		}
		content := make([]byte, header.Size)
		_, err = io.ReadFull(file, content)
		if err := errors.Join(err, file.Close()); err != nil {
			return nil, err
		}
		files = append(files, File{asChosen.Replace(header.Filename), content})
	}
	return files, nil
}

// Number reads a whole number, such as a revision's. What is not one becomes zero, which is nothing's.
func Number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// AsSent is a text once it has been through a page and back, which changes its line ends and NULs.
func AsSent(text string) string { return strings.ReplaceAll(value.Newlines(text), "\x00", "\uFFFD") }
