package spec

// A Schedule submits a task at set times.
type Schedule struct {
	Name string `json:"name"`
}

// Key implements item.
func (s *Schedule) Key() string { return s.Name }

func (s *Schedule) check(c checker) { c.name(s.Name) }
