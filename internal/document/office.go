package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"bridle/internal/value"
)

const (
	// maxUnpacked bounds all that is read from an Office file. The zip reader holds each part to its declared size.
	maxUnpacked = 100_000_000
	// leastPart is what a part counts for however small it is, since it can be named again and again.
	leastPart = 4 << 10
	// maxToken bounds one tag or text, which encoding/xml gathers whole.
	maxToken = 2 * MaxText
	// perEntry is what a cell, a style or the like counts for against the limit on text.
	perEntry = 2
)

// pageMargins heads what is printed on every page.
const pageMargins = "Page headers and footers"

var errUnpacked = fmt.Errorf("it unpacks to more than %d MB", maxUnpacked/1_000_000)

// An officeFile is a Word, Excel or PowerPoint file while it is read: a zip of XML parts that refer to each other.
type officeFile struct {
	draft
	parts    map[string]*zip.File
	unpacked uint64
	stopped  func() error
	// shape is what is known so far of the shape that is being read, should it be a picture.
	shape picture
}

// office makes a format whose main part usually has the given name.
func office(read func(f *officeFile, main string), usual string) format {
	return format{packed: true, read: func(ctx context.Context, file []byte, _ int) (Document, error) {
		if bytes.HasPrefix(file, []byte("\xd0\xcf\x11\xe0")) { // a compound file, which names its streams in UTF-16
			if bytes.Contains(file, []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))) {
				return Document{}, errEncrypted
			}
			return Document{}, errors.New("it is in Office's old format: save it again in the current one")
		}
		archive, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
		if archive == nil || err != nil && !errors.Is(err, zip.ErrInsecurePath) {
			return Document{}, errDamaged
		}
		f := &officeFile{parts: map[string]*zip.File{}, stopped: ctx.Err}
		for _, part := range archive.File {
			f.parts[partName(part.Name)] = part
		}
		read(f, cmp.Or(f.linksOf("").first("officeDocument"), usual))
		return f.finish()
	}}
}

func partName(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		name = plain
	}
	return strings.ToLower(path.Join("/", strings.ReplaceAll(name, `\`, "/")))
}

// read gives visit the root of a part, if the file has that part.
func (f *officeFile) read(name string, visit func(root element)) {
	part := f.parts[name]
	if part == nil || f.err != nil {
		return
	} else if f.stopped() != nil {
		f.fail(errTooSlow)
		return
	}
	if f.unpacked += min(max(part.UncompressedSize64, leastPart), maxUnpacked+1); f.unpacked > maxUnpacked {
		f.fail(errUnpacked)
		return
	}
	content, err := part.Open()
	if err != nil {
		f.fail(errDamaged)
		return
	}
	defer content.Close()
	for root := range newStream(content, &f.draft).children() {
		visit(root)
		root.skip()
		return
	}
}

// require is read for a part that must be there, with a root of the given name.
func (f *officeFile) require(name, rootName string, visit func(root element)) {
	found := false
	f.read(name, func(root element) {
		if found = root.name == rootName; found {
			visit(root)
		}
	})
	if !found {
		f.fail(errDamaged)
	}
}

// A link leads from one part to another, or to an address outside the file.
type link struct{ kind, target string }

// links are a part's own, by their ids.
type links map[string]link

func (f *officeFile) linksOf(name string) links {
	found, folder := links{}, path.Dir(name)
	f.read(path.Join("/", folder, "_rels", strings.TrimPrefix(path.Base(name), ".")+".rels"), func(root element) {
		for e := range root.children() {
			target := e.attr("Target")
			if e.attr("TargetMode") != "External" {
				if !strings.HasPrefix(target, "/") {
					target = path.Join(folder, target)
				}
				target = partName(target)
			}
			found[e.attr("Id")] = link{path.Base(e.attr("Type")), target}
			f.hold(perEntry)
		}
	})
	return found
}

func (l links) all(kind string) (targets []string) {
	for _, link := range l {
		if link.kind == kind {
			targets = append(targets, link.target)
		}
	}
	slices.Sort(targets)
	return slices.Compact(targets)
}

// warnOfUnread names what a sheet or a slide links to that is not read.
func (f *officeFile) warnOfUnread(own links) {
	if own.first("comments") != "" || own.first("threadedComment") != "" {
		f.warn(hasComments)
	}
	if own.first("ctrlProp") != "" || own.first("control") != "" {
		f.warn(hasControls)
	}
}

func (l links) first(kind string) string { return cmp.Or(l.all(kind)...) }

// beside returns the part of a kind that belongs to the main one. Without a link, it has its usual name.
func (l links) beside(main, kind string) string {
	return cmp.Or(l.first(kind), partName(path.Dir(main)+"/"+kind+".xml"))
}

// withAddress adds where a link leads to its text, unless the text says so itself.
func withAddress(text string, l link) string {
	if !strings.HasPrefix(l.target, "http") || strings.TrimSpace(text) == "" || strings.Contains(l.target, strings.TrimSpace(text)) {
		return text
	}
	return "[" + text + "](" + value.Cut(l.target, 500) + ")"
}
