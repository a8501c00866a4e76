package document

import (
	"cmp"
	"regexp"
	"strconv"
)

// picture reads all that an element says of a picture, and marks it.
func (f *officeFile) picture(e element) string {
	hidden := false
	for inner := range e.descendants() {
		f.shape.describe(inner)
		hidden = hidden || inner.name == "cNvPr" && inner.flag("hidden")
	}
	p := f.shape
	if f.shape = (picture{}); hidden {
		return ""
	}
	return f.mark(p)
}

// background marks a slide's own background, if that is a picture.
func (f *officeFile) background(e element) string {
	for inner := range e.descendants() {
		if inner.name == "blip" {
			return f.mark(picture{})
		}
	}
	return ""
}

// emusPerInch converts DrawingML's lengths.
const emusPerInch = 914_400

// oldSize matches the size of a shape in VML, which Word once drew with.
var oldSize = regexp.MustCompile(`(?:\A|;)\s*width:([\d.]+)(pt|in);\s*height:([\d.]+)(pt|in)`)

// describe takes in what an element says of a picture's size or meaning.
func (p *picture) describe(e element) {
	inches := func(length string, perInch float64) float64 {
		n, _ := strconv.ParseFloat(length, 64) // none is 0
		return n / perInch
	}
	switch e.name {
	case "docPr", "cNvPr":
		p.alt = cmp.Or(p.alt, e.attr("descr"), e.attr("title"))
	case "decorative":
		p.ornament = e.on()
	case "extent", "ext":
		p.area = cmp.Or(p.area, inches(e.attr("cx"), emusPerInch)*inches(e.attr("cy"), emusPerInch))
	case "shape":
		*p = picture{alt: e.attr("alt")}
		if size, per := oldSize.FindStringSubmatch(e.attr("style")), map[string]float64{"pt": 72, "in": 1}; size != nil {
			p.area = inches(size[1], per[size[2]]) * inches(size[3], per[size[4]])
		}
	}
}
