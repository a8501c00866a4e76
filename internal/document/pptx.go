package document

import (
	"fmt"
	"strings"
	"unicode"
)

// slidePicture is the square inches of a third of a slide.
const slidePicture = 25

func readSlides(f *officeFile, main string) {
	own := f.linksOf(main)
	var slides []string
	f.require(main, "presentation", func(root element) {
		for e := range root.descendants() {
			if e.name == "sldId" && e.linkID() != "" && f.hold(perEntry) {
				slides = append(slides, own[e.linkID()].target)
			}
		}
	})
	var hidden, unread []int
	var layouts []string
	for i, name := range slides {
		own := f.linksOf(name)
		f.pictured = 0
		f.require(name, "sld", func(root element) {
			if root.attr("show") != "" && !root.flag("show") {
				hidden = append(hidden, i+1)
				return
			}
			title, text := f.shapes(root, own)
			if onlyPictures(text) && (title == "" || f.pictured > 0) || f.pictured > slidePicture && len(withoutPictures(text)) < stampSize {
				unread = append(unread, i+1)
			}
			if f.warnOfUnread(own); showsMaster(root) {
				layouts = append(layouts, own.first("slideLayout"))
			}
			notes := f.speakersNotes(own.first("notesSlide"))
			if title = flatten(title, " "); title+text+notes != "" {
				f.part(strings.TrimSuffix(fmt.Sprint("Slide ", i+1, ": ", title), ": "))
				f.add(text)
				f.add(notes)
			}
			if withoutPictures(text)+notes == "" && len(title) < maxLine {
				f.section.WriteString(tidy(title))
			}
		})
	}
	f.masters(layouts)
	warnOf(&f.draft, "These slides are hidden, and so are left out", hidden)
	warnOf(&f.draft, "These slides are mostly pictures, and what those show is not in the text", unread)
}

func (f *officeFile) speakersNotes(name string) (notes string) {
	f.read(name, func(root element) {
		if _, text := f.shapes(root, nil); text != "" {
			notes = "Notes: " + text
		}
	})
	return notes
}

func showsMaster(root element) bool {
	return root.attr("showMasterSp") == "" || root.flag("showMasterSp")
}

// masters adds, once, what the layouts and their masters write on the slides, such as "Confidential".
func (f *officeFile) masters(parts []string) {
	var text joined
	read, said := map[string]bool{}, map[string]bool{}
	for i := 0; i < len(parts); i++ { // a layout adds its master
		if read[parts[i]] {
			continue
		}
		read[parts[i]] = true
		own := f.linksOf(parts[i])
		f.read(parts[i], func(root element) {
			if showsMaster(root) {
				parts = append(parts, own.first("slideMaster"))
			}
			if _, shown := f.shapes(root, own); !said[shown] && strings.ContainsFunc(shown, unicode.IsLetter) {
				said[shown] = true
				text.add(0, shown)
			}
		})
	}
	if text.Len() > 0 {
		f.part("Behind the slides")
		f.add(text.String())
	}
}
