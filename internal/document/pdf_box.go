package document

// A box is a rectangle on a page, in points, with y growing upwards.
type box struct{ left, bottom, right, top float64 }

func (b box) width() float64  { return b.right - b.left }
func (b box) height() float64 { return b.top - b.bottom }
func (b box) area() float64   { return b.width() * b.height() }
func (b box) middle() float64 { return (b.top + b.bottom) / 2 }

func (b box) union(o box) box {
	return box{min(b.left, o.left), min(b.bottom, o.bottom), max(b.right, o.right), max(b.top, o.top)}
}

// gapTo is the space across the page between two boxes. It is negative where one is above the other.
func (b box) gapTo(o box) float64 { return max(b.left, o.left) - min(b.right, o.right) }

func (b box) sharesLine(o box) bool {
	return min(b.top, o.top)-max(b.bottom, o.bottom) >= min(b.height(), o.height())/2
}

// A matrix moves, turns and scales, as PDF's do.
type matrix struct{ a, b, c, d, e, f float64 }

func (m matrix) then(n matrix) matrix {
	return matrix{m.a*n.a + m.b*n.c, m.a*n.b + m.b*n.d, m.c*n.a + m.d*n.c, m.c*n.b + m.d*n.d, m.e*n.a + m.f*n.c + n.e, m.e*n.b + m.f*n.d + n.f}
}

func (m matrix) box(b box) box {
	point := func(x, y float64) box {
		x, y = m.a*x+m.c*y+m.e, m.b*x+m.d*y+m.f
		return box{x, y, x, y}
	}
	return point(b.left, b.bottom).union(point(b.right, b.top)).union(point(b.left, b.top)).union(point(b.right, b.bottom))
}
