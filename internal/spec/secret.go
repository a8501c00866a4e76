package spec

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"bridle/internal/yamldoc"
)

// A Secret is a field whose value is stored encrypted, apart from the revisions.
type Secret string

// Stored stands for a secret's value in a revision, a form and an export. Applying it keeps the value.
const Stored Secret = "(stored)"

// given reports whether s is a value, or stands for a stored one.
func (s Secret) given() bool { return s != "" && s != NoKey }

// isValue reports whether s is a secret's value, rather than a marker or nothing.
func (s Secret) isValue() bool { return s != "" && s != Stored && s != NoKey }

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

func (d *Document) eachSecret(visit func(ref Ref, id, field string, s Secret) Secret) {
	for ref, it := range d.all() {
		each := func(field, sentTo string, s Secret) Secret { return visit(ref, secretID(ref, field, sentTo), field, s) }
		switch holder := it.(type) {
		case secretHolder:
			holder.secrets(each)
		case *Tool:
			holder.secretsOn(d, each)
		}
	}
}

func (d *Document) rewriteSecrets(rewrite func(id string, s Secret) Secret) {
	d.eachSecret(func(_ Ref, id, _ string, s Secret) Secret { return rewrite(id, s) })
}

func secretName(ref Ref, field string) string { return ref.String() + "/" + field }

// SecretName is what people call the secret with an id: "models/default/api_key".
func SecretName(id string) string { return strings.Join(strings.SplitN(id, "\n", 4)[:3], "/") }

func (d *Document) supply(values map[string]Secret) {
	d.rewriteSecrets(func(id string, s Secret) Secret { return cmp.Or(values[SecretName(id)], s) })
}

// MissingSecrets refuses a change that lacks nothing but the values of some secrets.
type MissingSecrets struct {
	Secrets  []MissingSecret
	problems yamldoc.Problems
}

// A MissingSecret is one that has to be given in Change.Secrets.
type MissingSecret struct {
	Name string
	// Present is set if it has a value, though not the one that is meant.
	Present bool
}

func (m *MissingSecrets) Error() string { return m.problems.Error() }
func (m *MissingSecrets) Unwrap() error { return m.problems }

// seal takes the values out of d, and returns those that it still refers to.
func (d *Document) seal(v *validation, old Secrets, unknown []string) (kept Secrets, missing []MissingSecret) {
	kept = Secrets{}
	d.eachSecret(func(ref Ref, id, field string, s Secret) Secret {
		stored, known := old[id]
		switch name := secretName(ref, field); {
		case s == NoKey || s == "" && (!known || field != apiKeyField):
			return ""
		case s.isValue():
			kept[id] = string(s)
		case known && !slices.Contains(unknown, name):
			kept[id] = stored
		default:
			missing = append(missing, MissingSecret{name, known})
			v.checkerOf(ref).fail(field, "no value is stored for this address; enter it again")
		}
		return Stored
	})
	slices.SortFunc(missing, func(a, b MissingSecret) int { return strings.Compare(a.Name, b.Name) })
	return kept, missing
}

// Reveal returns a copy of d with the values of its secrets, for making connections.
func (d *Document) Reveal(secrets Secrets) Document {
	revealed := d.Clone()
	revealed.rewriteSecrets(func(id string, _ Secret) Secret { return Secret(secrets[id]) })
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
