package spec

import (
	"cmp"
	"net/netip"
	"net/url"
	"path"
	"slices"
	"strings"
)

// A Repository is one that a workspace can start from.
type Repository struct {
	Name string `json:"name"`
	// URL is an http, https or ssh address, or an absolute path on every node.
	URL string `json:"url"`
	// Branch is where work starts. It defaults to the repository's own default.
	Branch string `json:"branch,omitempty"`
	// Username and Token sign in over HTTP.
	Username string `json:"username,omitempty"`
	Token    Secret `json:"token,omitempty"`
}

// Key implements item.
func (r *Repository) Key() string { return r.Name }

func (r *Repository) secrets(visit secretVisitor) { r.Token = visit("token", r.URL, r.Token) }

func (r *Repository) check(c checker) {
	c.name(r.Name)
	c.need(IsGitAddress(r.URL), "url", "give an https://, http:// or ssh:// address with no password in it, git@host:path, or an absolute path")
	c.need(!strings.HasPrefix(r.Branch, "-"), "branch", "this is not the name of a branch")
}

// IsGitAddress reports whether git can be given the address, and it holds no credential.
func IsGitAddress(address string) bool {
	if path.IsAbs(address) || strings.HasPrefix(address, "git@") {
		return true
	}
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	_, hasPassword := u.User.Password()
	return (u.Scheme == "http" || u.Scheme == "https" || u.Scheme == "file") && u.User == nil || u.Scheme == "ssh" && !hasPassword
}

// Reaches reports whether an address lies in one of the agent's private networks.
func (a *Agent) Reaches(address netip.Addr) bool {
	return slices.ContainsFunc(a.PrivateNetworks, func(text string) bool {
		network, err := netip.ParsePrefix(text)
		return err == nil && network.Contains(address.Unmap())
	})
}

// Sandbox holds the limits on each of an agent's commands. Zero is the default.
type Sandbox struct {
	MemoryMiB int64 `json:"memory_mib,omitzero"`
	DiskMiB   int64 `json:"disk_mib,omitzero"`
	Processes int   `json:"processes,omitzero"`
}

// OrDefault fills in what is not set.
func (s Sandbox) OrDefault() Sandbox {
	return Sandbox{cmp.Or(s.MemoryMiB, 2048), cmp.Or(s.DiskMiB, 2048), cmp.Or(s.Processes, 256)}
}

// DiskBytes bounds the workspace.
func (a *Agent) DiskBytes() int64 { return a.Sandbox.OrDefault().DiskMiB << 20 }

func (a *Agent) checkWorkspace(c checker) {
	c.optionalReference("repository", "repositories", a.Repository)
	for _, text := range a.PrivateNetworks {
		_, err := netip.ParsePrefix(text)
		c.need(err == nil, "private_networks", "%q is not a range of addresses; write it like 10.1.0.0/16, or 10.1.2.3/32 for one", text)
	}
	limits := a.Sandbox.OrDefault()
	c.need(limits.MemoryMiB >= 32 && limits.MemoryMiB <= 1<<24, "sandbox/memory_mib", "give a number of MiB, from 32 up")
	c.need(limits.DiskMiB >= 1 && limits.DiskMiB <= 1<<24, "sandbox/disk_mib", "give a number of MiB, from 1 up")
	c.need(limits.Processes >= 8 && limits.Processes <= 4096, "sandbox/processes", "give a number from 8 to 4096")
}
