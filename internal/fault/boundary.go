package fault

// A Boundary is the part of the system at which a run failed or was stopped.
type Boundary string

// The boundaries.
const (
	Model    Boundary = "model"
	Harness  Boundary = "harness"
	Approval Boundary = "approval"
	Adapter  Boundary = "adapter"
	Server   Boundary = "mcp_server"
	Skill    Boundary = "skill"
	Runtime  Boundary = "runtime"
	Process  Boundary = "process"
)
