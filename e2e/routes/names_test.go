package routes_test

import (
	"net/url"
	"testing"

	. "bridle/internal/testkit"
)

// Clients differ in which characters they escape.
func TestANameInAnAddressIsDecodedExactlyOnce(t *testing.T) {
	w := Start(t, `collections: [{name: "hr:eu"}]`)
	for _, name := range []string{"hr:eu", "hr%3Aeu"} {
		OK(t, w.Try("GET /config/collections/"+name+"/uses", nil))
		_, err := w.Client.Raw(t.Context(), "PUT /collections/"+name+"/documents?name=a.txt", "application/octet-stream", []byte("Text."))
		OK(t, err)
	}
	for _, name := range []string{"a/b", "a%41", "a/%41"} {
		_, err := w.Client.Raw(t.Context(), "PUT /scenarios", "application/yaml", []byte(`{name: "`+name+`", always: [{outcome: completed}], turns: hello}`))
		OK(t, err)
		OK(t, w.Try("DELETE /scenarios/"+url.PathEscape(name), nil))
	}
}
