package spec

// A Destination is somewhere that conclusions are sent.
type Destination struct {
	Name string `json:"name"`
}

// Key implements item.
func (d *Destination) Key() string { return d.Name }

func (d *Destination) check(c checker) { c.name(d.Name) }

// AgentDelivery is the part of an agent that concerns delivery.
type AgentDelivery struct {
	DeliverTo []string `json:"deliver_to,omitempty"`
}

func (*AgentDelivery) check(checker) {}
