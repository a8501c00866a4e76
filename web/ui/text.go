package ui

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"bridle/internal/value"

	"github.com/a-h/templ"
	"github.com/go-json-experiment/json/jsontext"
)

// Text shows outside text with its invisible and direction-changing characters spelt out, so that
// what a person reads is what is there.
func Text(text string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		var out strings.Builder
		for _, r := range templ.EscapeString(text) {
			if value.Invisible(r) {
				fmt.Fprintf(&out, `<mark class="hidden-character">%U</mark>`, r)
			} else {
				out.WriteRune(r)
			}
		}
		_, err := io.WriteString(w, out.String())
		return err
	})
}

// isLong reports whether text may fill a window.
func isLong(text string) bool { return len(text) > 1500 || strings.Count(text, "\n") > 24 }

func indent(text string) string {
	formatted := jsontext.Value(text)
	if formatted.Indent(jsontext.WithIndent("  ")) != nil {
		return text
	}
	return string(formatted)
}

// Duration words a length of time, as precisely as a reader needs.
func Duration(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	case d < time.Minute:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.0f h", d.Hours())
	}
	return fmt.Sprintf("%.0f days", d.Hours()/24)
}

// Number writes a count with its thousands set apart.
func Number[N int | int32 | int64](n N) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", Number(n/1000), n%1000)
}

// Size words a number of bytes.
func Size(bytes int64) string {
	switch {
	case bytes < 1000:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1e6:
		return fmt.Sprintf("%.1f kB", float64(bytes)/1e3)
	}
	return fmt.Sprintf("%.1f MB", float64(bytes)/1e6)
}

// withoutHeader drops the two lines that name the sides of a difference. Later lines can look like them, and stay.
func withoutHeader(unified string) string {
	if lines := strings.SplitN(unified, "\n", 3); len(lines) == 3 && strings.HasPrefix(lines[0], "--- ") && strings.HasPrefix(lines[1], "+++ ") {
		return lines[2]
	}
	return unified
}
