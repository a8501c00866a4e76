package knowledge

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/spec"
	"bridle/internal/value"
)

// Access says who, within a document's tenant, may be shown it.
type Access struct {
	Roles      []string `json:"roles" required:"false" doc:"A reader needs one of these, if there are any."`
	Attributes []string `json:"attributes" required:"false" doc:"A reader needs every one of these, each written NAME=VALUE."`
}

// An AccessEdit is a document's new access, and perhaps the one from which the edit began.
type AccessEdit struct {
	Access
	From *Access `json:"from,omitempty" doc:"The access as it was read. What others have changed since then stands, and a clash is 409."`
}

func (a Access) String() string {
	var needs []string
	if len(a.Roles) > 0 {
		needs = append(needs, strings.Join(a.Roles, " or "))
	}
	return cmp.Or(strings.Join(append(needs, a.Attributes...), ", with "), "everyone")
}

// checked trims each entry. A list that is nil stays so, which an upload takes as "keep what is there".
func (a Access) checked() (Access, error) {
	a.Roles, a.Attributes = slices.Clone(a.Roles), slices.Clone(a.Attributes)
	for i, role := range a.Roles {
		if a.Roles[i] = strings.TrimSpace(role); checkLabel("", role, 100) != nil {
			return a, fault.Invalid("%.100q is not the name of a role.", role)
		}
	}
	for i, attribute := range a.Attributes {
		name, wanted, _ := strings.Cut(attribute, "=")
		if checkLabel("", name, 100) != nil || checkLabel("", wanted, 200) != nil {
			return a, fault.Invalid("Write the attribute %.100q as NAME=VALUE.", attribute)
		}
		a.Attributes[i] = strings.TrimSpace(name) + "=" + strings.TrimSpace(wanted)
	}
	return a, nil
}

// A Reader is whom a search is for, in the form that the access rule compares.
type Reader struct {
	Tenant string `json:"tenant"`
	Access
}

// ReaderOf takes each element of a list as a value of its attribute, and a number or boolean as its text.
func ReaderOf(p identity.Person) Reader {
	reader := Reader{Tenant: p.Tenant, Access: Access{Roles: append([]string{}, p.Roles...), Attributes: []string{}}}
	for name, raw := range p.Attributes {
		for _, held := range gjson.ParseBytes(raw).Array() {
			if !strings.Contains(name, "=") && held.Type != gjson.JSON {
				reader.Attributes = append(reader.Attributes, value.Clean(name+"="+held.String(), 1000))
			}
		}
	}
	slices.Sort(reader.Attributes)
	return reader
}

// Manages reports whether p may read and change all of a tenant's documents and shared memory.
// Only the operator's admins manage what every tenant shares.
func Manages(p identity.Person, tenant string) bool {
	return p.IsOperator() || tenant != spec.EveryTenant && p.HasAny(tenant, identity.Admin)
}

func mustManage(p identity.Person, tenant string) error {
	if !Manages(p, tenant) {
		return fault.Forbidden("That is for an admin of the tenant %.100q.", tenant)
	}
	return nil
}

// auditTenant is the tenant whose audit log holds what is done to a document.
func auditTenant(tenant string) string {
	if tenant == spec.EveryTenant {
		return identity.DefaultTenant
	}
	return tenant
}
