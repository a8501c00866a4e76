package skill

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// MaxBytes bounds the files of one source, unpacked.
const MaxBytes = 100 << 20

const (
	maxFiles = 20_000
	maxPath  = 1000
)

// A Tree is a source's files by path, with links replaced by what they lead to.
type Tree struct {
	files map[string][]byte
	links map[string]string
	size  int64
	count int
}

func newTree() *Tree { return &Tree{files: map[string][]byte{}, links: map[string]string{}} }

var errTooLarge = fmt.Errorf("unpacked, it has more than %d MiB or %d files", MaxBytes>>20, maxFiles)

// admit counts an entry, and returns its path unless it is clutter.
func (t *Tree) admit(name string) (string, error) {
	if t.count++; t.count > maxFiles {
		return "", errTooLarge
	}
	if len(name) > maxPath {
		return "", fmt.Errorf("the path %.200q… is longer than %d bytes", name, maxPath)
	}
	clean := path.Clean(strings.ReplaceAll(name, `\`, "/")) // some archivers on Windows write those
	if !fs.ValidPath(clean) || strings.Contains(clean, "\x00") {
		return "", fmt.Errorf("%.200q leads out of the archive, or is not a name in UTF-8", name)
	}
	if slices.ContainsFunc(strings.Split(clean, "/"), func(part string) bool { return slices.Contains(clutter, part) }) {
		return "", nil
	}
	return clean, nil
}

// add believes no stated size. A link's content is its target.
func (t *Tree) add(name string, mode fs.FileMode, content io.Reader) error {
	name, err := t.admit(name)
	if err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(content, MaxBytes-t.size+1))
	switch t.size += int64(len(data)); {
	case t.size > MaxBytes:
		return errTooLarge
	case err != nil || name == "" || mode.IsDir():
		return err
	case mode.IsRegular():
		t.files[name] = data
	case mode.Type() != fs.ModeSymlink:
		return fmt.Errorf("%.200q is neither a file nor a folder", name)
	case path.IsAbs(string(data)) || !fs.ValidPath(path.Join(path.Dir(name), string(data))):
		return fmt.Errorf("%.200q is a link that leads out of the archive", name)
	default:
		t.links[name] = path.Join(path.Dir(name), string(data))
	}
	return nil
}

// resolve copies what each link leads to. Each round settles the links that lead to no other.
func (t *Tree) resolve() error {
	const most = 200
	if len(t.links) > most {
		return fmt.Errorf("it has more than %d links", most)
	}
	below := func(name, target string) bool {
		return target == "." || name == target || strings.HasPrefix(name, target+"/")
	}
	for len(t.links) > 0 {
		links := slices.Sorted(maps.Keys(t.links))
		i := slices.IndexFunc(links, func(link string) bool {
			return !slices.ContainsFunc(links, func(other string) bool { return below(other, t.links[link]) || below(t.links[link], other) })
		})
		if i < 0 {
			return fmt.Errorf("the link %.200q goes round in a circle", links[0])
		}
		link, target := links[i], t.links[links[i]]
		delete(t.links, link)
		for name, data := range maps.Clone(t.files) {
			if !below(name, target) {
				continue
			}
			if err := t.add(path.Join(link, within(target, name)), 0, bytes.NewReader(data)); err != nil {
				return err
			}
		}
	}
	return t.checkFolders()
}

// checkFolders refuses what no file system could hold.
func (t *Tree) checkFolders() error {
	for name := range t.files {
		for folder := path.Dir(name); ; folder = path.Dir(folder) {
			if _, isFile := t.files[folder]; isFile {
				return fmt.Errorf("%.200q is both a file and a folder", folder)
			} else if folder == "." {
				break
			}
		}
	}
	return nil
}

// Unpack reads a zip, tar or tar.gz archive. It refuses one that escapes, links out or is too large.
func Unpack(archive []byte) (*Tree, error) {
	t := newTree()
	var err error
	if bytes.HasPrefix(archive, []byte("PK")) {
		err = t.readZip(archive)
	} else {
		err = t.readTar(archive)
	}
	if err != nil {
		return nil, err
	}
	return t, t.resolve()
}

func (t *Tree) readZip(archive []byte) error {
	reader, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
	if err != nil {
		return err
	}
	for _, entry := range reader.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(t.add(entry.Name, entry.Mode(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tree) readTar(archive []byte) error {
	var stream io.Reader = bytes.NewReader(archive)
	if unzipped, err := gzip.NewReader(bytes.NewReader(archive)); err == nil {
		stream = io.LimitReader(unzipped, 2*MaxBytes) // headers can be endless too
	}
	for reader := tar.NewReader(stream); ; {
		header, err := reader.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return errors.New("it is not a whole zip, tar or tar.gz archive")
		case header.Typeflag == tar.TypeSymlink:
			err = t.add(header.Name, fs.ModeSymlink, strings.NewReader(header.Linkname))
		case header.Typeflag == tar.TypeLink: // its target is given from the archive's top
			up := strings.Repeat("../", strings.Count(path.Clean(header.Name), "/"))
			err = t.add(header.Name, fs.ModeSymlink, strings.NewReader(up+header.Linkname))
		case header.Typeflag != tar.TypeXGlobalHeader:
			err = t.add(header.Name, header.FileInfo().Mode(), reader)
		}
		if err != nil {
			return err
		}
	}
}

// Collect reads a folder under the same rules as an archive.
func Collect(folder fs.FS) (*Tree, error) {
	t := newTree()
	err := fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(clutter, entry.Name()):
			return fs.SkipDir
		case entry.Type() == fs.ModeSymlink:
			target, err := fs.ReadLink(folder, name)
			return errors.Join(err, t.add(name, fs.ModeSymlink, strings.NewReader(target)))
		case !entry.Type().IsRegular():
			return nil
		}
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		return errors.Join(t.add(name, 0, file), file.Close())
	})
	if err != nil {
		return nil, err
	}
	return t, t.resolve()
}
