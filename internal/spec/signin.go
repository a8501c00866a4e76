package spec

// A SignIn is an OpenID Connect provider.
type SignIn struct {
	Name string `json:"name"`
}

// Key implements item.
func (s *SignIn) Key() string { return s.Name }

func (s *SignIn) check(c checker) { c.name(s.Name) }
