// Package static holds the site's one stylesheet, one script and icon. The first two are their
// folders' files joined in order of name, so there is no build step.
package static

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
)

//go:embed css js vendor/*.js icon.svg
var files embed.FS

// An Asset is served at an address that holds its checksum, so browsers may keep it for ever.
type Asset struct {
	Path, Type string
	Content    []byte
}

// The assets.
var (
	Style  = join("bridle.css", "text/css; charset=utf-8", "css/*.css")
	Script = join("bridle.js", "text/javascript; charset=utf-8", "vendor/*.js", "js/*.js")
	Icon   = join("icon.svg", "image/svg+xml", "icon.svg")
)

func join(name, contentType string, patterns ...string) Asset {
	var content []byte
	for _, pattern := range patterns {
		paths, _ := fs.Glob(files, pattern) // embedded files cannot fail to be read
		for _, path := range paths {
			part, _ := files.ReadFile(path)
			content = append(append(content, part...), '\n')
		}
	}
	sum := sha256.Sum256(content)
	return Asset{Path: fmt.Sprintf("/static/%x/%s", sum[:6], name), Type: contentType, Content: content}
}
