package extract

import (
	"strings"
	"testing"
)

func TestASmallFileCannotAskForMuchMemory(t *testing.T) {
	for _, c := range [][3]string{
		{"a.html", "<table><tr><td colspan=2000 rowspan=2000>a", "1,000,000 cells"},
		{"a.html", strings.Repeat("<blockquote>a", 101), "100 levels"},
		{"a.md", strings.Repeat("> ", 101) + "a", "100 levels"},
		{"a.md", "---\na: " + strings.Repeat("[", 101) + "\n---\nb", "100 levels"},
	} {
		if _, err := Read(t.Context(), c[0], []byte(c[1])); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%.40q gave %v, want %s", c[1], err, c[2])
		}
	}
}
