package spec

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A Reference is ${NAME}, ${env:NAME} or ${NAME:-default} in a server's settings.
type Reference struct {
	Written, Name string
	Default       string
	HasDefault    bool
}

var reference = regexp.MustCompile(`\$\{[^{}\n]+?(:-([^{}]|\{[^{}]*\})*)?\}`)

func parseReference(written string) Reference {
	r := Reference{Written: written}
	r.Name, r.Default, r.HasDefault = strings.Cut(written[len("${"):len(written)-1], ":-")
	r.Name = strings.TrimPrefix(r.Name, "env:")
	return r
}

// References lists those in a text.
func References(text string) (all []Reference) {
	for _, written := range reference.FindAllString(text, -1) {
		all = append(all, parseReference(written))
	}
	return all
}

// Expand replaces each reference, once: what it puts in is not read again.
func Expand(text string, replace func(Reference) string) string {
	return reference.ReplaceAllStringFunc(text, func(written string) string { return replace(parseReference(written)) })
}

// Resolved returns the settings as they are used, with the values of the variables put in.
func (s Server) Resolved() Server { return s.Rewritten(s.fill) }

func (s *Server) fill(text string) string {
	return Expand(text, func(r Reference) string {
		if content := s.Variables[r.Name]; content != "" {
			return string(content)
		}
		return r.Written
	})
}

// Rewritten returns a copy with a function applied to each setting in which variables can stand.
func (s Server) Rewritten(rewrite func(string) string) Server {
	s.URL, s.Command, s.Args = rewrite(s.URL), rewrite(s.Command), slices.Clone(s.Args)
	for i, arg := range s.Args {
		s.Args[i] = rewrite(arg)
	}
	s.Headers, s.Env = maps.Clone(s.Headers), maps.Clone(s.Env)
	for _, secrets := range []map[string]Secret{s.Headers, s.Env} {
		for name, content := range secrets {
			secrets[name] = Secret(rewrite(string(content)))
		}
	}
	return s
}

// Supplied returns revealed settings with values for some of their variables. A value is written out
// where that is safe or must be: in headers and env, which are encrypted, and in the command and the
// host, to which secrets are tied. In arguments and the rest of a URL it stays a variable.
func (s Server) Supplied(values map[string]string) Server {
	given := Server{Variables: map[string]Secret{}}
	s.Variables = maps.Clone(s.Variables)
	for name := range s.Variables {
		if values[name] != "" {
			given.Variables[name], s.Variables[name] = Secret(values[name]), Secret(values[name])
		}
	}
	filled := s.Rewritten(given.fill)
	s.Command, s.Headers, s.Env = filled.Command, filled.Headers, filled.Env
	origin, rest := splitOrigin(s.URL)
	s.URL = given.fill(origin) + rest
	shown := s.Address()
	maps.DeleteFunc(s.Variables, func(name string, _ Secret) bool {
		return given.Variables[name] != "" && !slices.ContainsFunc(References(shown), func(r Reference) bool { return r.Name == name })
	})
	return s
}

// splitOrigin cuts an address, which may hold variables, where its path or query begins.
func splitOrigin(address string) (origin, rest string) {
	masked := Expand(address, func(r Reference) string { return strings.Repeat("x", len(r.Written)) })
	start := 0
	if scheme := strings.Index(masked, "://"); scheme >= 0 {
		start = scheme + len("://")
	}
	if end := strings.IndexAny(masked[start:], "/?"); end >= 0 {
		return address[:start+end], address[start+end:]
	}
	return address, ""
}
