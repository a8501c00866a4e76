package skill

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Zip packs the tree. Every file is marked as a program, since archives often lose that mark.
func (t *Tree) Zip() []byte { return t.pack(zip.Deflate) }

func (t *Tree) pack(method uint16) []byte {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		header := &zip.FileHeader{Name: name, Method: method}
		header.SetMode(0o755)
		if file, err := archive.CreateHeader(header); err == nil { // no file system takes a name that is too long for it
			_, _ = file.Write(t.files[name]) // a buffer cannot fail
		}
	}
	_ = archive.Close()
	return packed.Bytes()
}

// FS returns the tree for Load.
func (t *Tree) FS() (fs.FS, error) { return OpenBundle(t.pack(zip.Store)) }

// OpenBundle reads what Zip made.
func OpenBundle(packed []byte) (fs.FS, error) {
	return zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
}

// Digest names the tree by its contents.
func (t *Tree) Digest() string {
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(t.files)) {
		_, _ = fmt.Fprintf(sum, "%q %d\n", name, len(t.files[name]))
		sum.Write(t.files[name])
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Bundle returns the part of the tree that an item loaded from it needs, laid out so that Load finds
// the item there under the same name. The items of one plugin get equal bundles.
func (t *Tree) Bundle(it *Item) *Tree {
	bundle := newTree()
	if it.Root == "" {
		folder := map[bool]string{true: "commands", false: "agents"}[it.Command]
		bundle.files[path.Join(folder, cmp.Or(it.below, path.Base(it.Path)))] = t.files[it.Path]
		return bundle
	}
	top := cmp.Or(slug(it.Plugin), it.Key)
	for name, data := range t.files {
		if it.Root == "." || strings.HasPrefix(name, it.Root+"/") {
			bundle.files[path.Join(top, within(it.Root, name))] = data
		}
	}
	if it.plugin != nil && it.plugin.amended {
		bundle.files[path.Join(top, manifestPath)], _ = json.Marshal(it.plugin.manifest, json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // it was decoded from JSON
	}
	return bundle
}
