package document

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A look is the formatting that changes what a text means.
type look struct {
	struck, hidden, raised, lowered bool
	// nudgedDown text may only have been set straight. It counts as lowered if it is digits, or one letter, within a word.
	nudgedDown bool
	font       string
}

// styled gathers runs of text, and spells out their looks.
type styled struct {
	done, run strings.Builder
	look      look
}

func (s *styled) add(text string, l look) {
	if l.hidden || text == "" {
		return
	}
	if text, l.font = inFont(text, l.font), ""; l != s.look {
		s.endRun()
		s.look = l
	}
	s.run.WriteString(text)
}

func (s *styled) endRun() {
	l, text := s.look, s.run.String()
	if last, _ := utf8.DecodeLastRuneInString(s.done.String()); l.nudgedDown && s.done.Len() > 0 && !unicode.IsSpace(last) {
		l.lowered = strings.Trim(text, "0123456789") == "" || len(text) == 1 && unicode.IsLetter(rune(text[0]))
	}
	s.done.WriteString(l.spell(text))
	s.run.Reset()
}

func (s *styled) String() string {
	s.endRun()
	return s.done.String()
}

// spell writes struck text as Markdown does, and raised or lowered text in characters that are.
func (l look) spell(text string) string {
	if l == (look{}) {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		core := strings.TrimSpace(line)
		if core == "" {
			continue
		}
		before, after, _ := strings.Cut(line, core)
		if l.raised {
			core = raise(core)
		} else if l.lowered {
			core = shift(core, "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎", "_")
		}
		if l.struck {
			core = "~~" + core + "~~"
		}
		lines[i] = before + core + after
	}
	return strings.Join(lines, "\n")
}

// alwaysRaised are ordinals' endings and signs, which mean the same on the line.
var alwaysRaised = []string{"st", "nd", "rd", "th", "er", "re", "ème", "®", "™", "©", "°", "*", "†", "‡"}

func raise(text string) string {
	if slices.Contains(alwaysRaised, text) || strings.HasPrefix(text, "[") {
		return text
	}
	return shift(text, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾", "^")
}

// shift uses the given forms of digits and signs. Any other text follows a mark, as in x^n.
func shift(text, forms, mark string) string {
	plain, shifted := []rune("0123456789+-−–=()"), []rune(text)
	for i, r := range shifted {
		at := slices.Index(plain, r)
		if at < 0 {
			return mark + grouped(text)
		}
		shifted[i] = []rune(forms)[at]
	}
	return string(shifted)
}

// grouped puts brackets around more than one character.
func grouped(text string) string {
	if utf8.RuneCountInString(text) > 1 {
		return "(" + text + ")"
	}
	return text
}
