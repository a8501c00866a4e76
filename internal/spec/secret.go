package spec

import (
	"maps"
	"strings"
)

// A Secret is a field whose value is stored encrypted, apart from the revisions.
type Secret string

// Stored stands for a secret's value in a revision, a form and an export. Applying it keeps the value.
const Stored Secret = "(stored)"

// Secrets holds the values, each under an id that includes where it is sent. So pointing an item
// at a new address never takes an old credential there.
type Secrets map[string]string

// A secretVisitor returns the new content of one secret field.
type secretVisitor func(field, sentTo string, s Secret) Secret

// An item with secrets shows each of them to a visitor.
type secretHolder interface{ secrets(visit secretVisitor) }

func visitAll(field, sentTo string, secrets map[string]Secret, visit secretVisitor) {
	for name, s := range maps.Clone(secrets) {
		secrets[name] = visit(field+"/"+name, sentTo, s)
	}
}

func secretID(ref Ref, field, sentTo string) string {
	return ref.Section + "\n" + ref.Key + "\n" + field + "\n" + sentTo
}

func (d *Document) eachSecret(v *validation, visit func(c checker, id, field string, s Secret) Secret) {
	d.each(v, func(c checker, it item) {
		each := func(field, sentTo string, s Secret) Secret { return visit(c, secretID(c.ref, field, sentTo), field, s) }
		switch holder := it.(type) {
		case secretHolder:
			holder.secrets(each)
		case *Tool:
			holder.secretsOn(d, each)
		}
	})
}

// seal takes the values out of d, and returns those that it still refers to.
func (d *Document) seal(v *validation, old Secrets) Secrets {
	kept := Secrets{}
	d.eachSecret(v, func(c checker, id, field string, s Secret) Secret {
		stored, known := old[id]
		switch {
		case s == NoKey || s == "" && (!known || field != apiKeyField):
			return ""
		case s != Stored && s != "":
			kept[id] = string(s)
		case known:
			kept[id] = stored
		default:
			c.fail(field, "no value is stored for this address; enter it again")
		}
		return Stored
	})
	return kept
}

// Reveal returns a copy of d with the values of its secrets, for making connections.
func (d *Document) Reveal(secrets Secrets) Document {
	revealed := d.Clone()
	revealed.eachSecret(&validation{put: &Document{}}, func(_ checker, id, _ string, _ Secret) Secret { return Secret(secrets[id]) })
	return revealed
}

// Export returns d as it is given out: no API keys, and markers for the other secrets.
func (d *Document) Export() Document {
	export := d.Clone()
	for i := range export.Models {
		export.Models[i].APIKey = ""
	}
	return export
}

// Each shows every value with the name of its field, such as "api_key" or "env/TOKEN".
func (s Secrets) Each(visit func(field, content string)) {
	for id, content := range s {
		visit(strings.Split(id, "\n")[2], content)
	}
}
