package explain

import (
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/run"
)

// other words an event that has no wording of its own, from its kind and its members.
func (b *builder) other(record run.Record) {
	data := gjson.ParseBytes(b.EventJSON(record.Event))
	var members []string
	data.ForEach(func(key, member gjson.Result) bool {
		if member.Type != gjson.JSON {
			members = append(members, words(key.Str)+": "+member.String())
		}
		return true
	})
	row := b.add(record, b.phase(record.Run), capital(words(record.Event.Kind())), strings.Join(members, "; "))
	row.Boundary = fault.Boundary(data.Get("boundary").Str)
}

func isSkill(r *Row) bool {
	return len(r.records) > 0 && strings.HasPrefix(r.records[0].Event.Kind(), "skill.") || r.Boundary == fault.Skill && r.Phase != PhaseConclusion
}

// SkillLoaded returns the skill that an event loads, if it loads one.
func SkillLoaded(e run.Event) (name string, loaded bool) {
	if e.Kind() != "skill.loaded" {
		return "", false
	}
	return gjson.GetBytes(encode(e), "name").Str, true
}

func (t *Trace) skillsKnown(*run.Run) []string { return nil }
