package spec

// TenantTraces is the part of a tenant that concerns its traces.
type TenantTraces struct {
	Retention Duration `json:"retention,omitzero"`
}

func (*TenantTraces) check(checker) {}
