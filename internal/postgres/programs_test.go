package postgres

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
)

// The checksums are pinned inside the library, so a mirror made for a test can only be refused.
func TestADownloadThatIsNotThePinnedOneIsRefused(t *testing.T) {
	asked := make(chan string, 10)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		_, _ = io.WriteString(w, "something else")
	}))
	defer mirror.Close()
	cache := t.TempDir()
	_, err := download(t.Context(), embedded.DownloadProvider{BaseURL: mirror.URL, CacheDir: cache}, "16")
	if err == nil || !strings.Contains(err.Error(), "SHA-256 mismatch") || !strings.Contains(err.Error(), "--database-url") {
		t.Fatalf("want a refusal with its cause and what to do, got %v", err)
	}
	if path := <-asked; !strings.HasPrefix(path, "/16.") || !strings.HasSuffix(path, ".tar.gz") {
		t.Errorf("the mirror was asked for %s", path)
	}
	if unpacked, _ := filepath.Glob(filepath.Join(cache, "*", "*")); unpacked != nil {
		t.Errorf("it was unpacked: %v", unpacked)
	}
}
