package ui

import (
	"context"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"github.com/a-h/templ"

	"bridle/internal/markdown"
	"bridle/internal/sandbox"
)

// fileNamedBy finds the workspace's file in a link such as report.md or /workspace/report.md.
func fileNamedBy(destination string) string {
	address, err := url.Parse(strings.TrimPrefix(destination, "sandbox:"))
	if err != nil || address.Host != "" || address.Scheme != "" && address.Scheme != "file" {
		return ""
	} else if name := strings.TrimPrefix(address.Path, sandbox.Home+"/"); filepath.IsLocal(name) {
		return path.Clean(name)
	}
	return ""
}

// Markdown shows a model's text, which may link to files. A file's path is added to the address filePage.
func Markdown(source, filePage string) templ.Component {
	relink := func(destination string) string {
		if name := fileNamedBy(destination); name != "" {
			return filePage + url.QueryEscape(name)
		}
		return destination
	}
	prose := templ.ComponentFunc(func(_ context.Context, w io.Writer) error { return markdown.WriteHTML(w, source, relink) })
	return templ.Join(templ.Raw(`<div class="prose">`), prose, templ.Raw(`</div>`))
}
