// Package install adds skills, plugins and their subagents to the configuration.
package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"bridle/internal/admin"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/sandbox"
	"bridle/internal/skill"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/workspace"
)

// A Service holds the use case.
type Service struct{ Admin *admin.Service }

// A SkillSource is an archive, or else a git repository.
type SkillSource struct {
	Source   string            `json:"source" doc:"A git address, with an optional #branch or #tag. With an archive, its file name."`
	Archive  []byte            `json:"archive,omitempty" doc:"A zip, tar or tar.gz archive."`
	Settings map[string]string `json:"settings,omitempty" doc:"Values for the plugins' options, by name. Those given at an earlier install are kept."`
}

// An Installation is the result of installing skills.
type Installation struct {
	Revision int64           `json:"revision"`
	Items    []InstalledItem `json:"items"`
	// Removed names what an installed plugin no longer has.
	Removed  []string        `json:"removed"`
	Errors   []skill.Problem `json:"errors"`
	Warnings []string        `json:"warnings,omitempty" doc:"Who loses or gains what."`
}

// An InstalledItem is a skill or subagent, under its name in the configuration.
type InstalledItem struct {
	Kind   skill.Kind   `json:"kind"`
	Name   string       `json:"name"`
	Report skill.Report `json:"report"`
}

// Install adds or replaces all that loads from a source, in one revision. It runs nothing of it.
func (s *Service) Install(ctx context.Context, by identity.Person, from SkillSource) (done Installation, err error) {
	now, err := s.Admin.Live(ctx, by)
	if err != nil {
		return done, err
	}
	tree, source, err := from.read(ctx)
	if err != nil {
		return done, fault.Invalid("Nothing was installed from %.200q: %v.", from.Source, strings.TrimSuffix(err.Error(), "."))
	}
	files, err := tree.FS()
	if err != nil {
		return done, err
	}
	items, problems := skill.Load(files, from.folderName())
	if len(items)+len(problems) == 0 {
		return done, fault.Invalid("There is no SKILL.md, plugin, command or subagent in %.200q.", from.Source)
	}
	if err := configure(items, from.Settings, now); err != nil {
		return done, err
	}
	done.Errors = problems
	change := spec.Change{From: now.Revision} // a download takes a while
	digests := map[string]string{}
	for _, it := range items {
		if old, taken := spec.Find(now.Document.Skills, it.Key); taken && old.Bundle == "" {
			done.Errors = append(done.Errors, skill.Problem{Path: it.Path, Message: "the name " + it.Key + " is taken by a skill that was written here; rename or remove that one first"})
			continue
		} else if err := putAgent(&change, it, now); err != nil {
			done.Errors = append(done.Errors, skill.Problem{Path: it.Path, Message: err.Error()})
			continue
		}
		folder := cmp.Or(it.Root, it.Path)
		if digests[folder] == "" {
			bundle := tree.Bundle(it)
			if err := s.Admin.Config.KeepBundle(ctx, bundle); err != nil {
				return done, err
			}
			digests[folder] = bundle.Digest()
		}
		change.Put.Skills = append(change.Put.Skills, spec.Skill{Name: it.Key, Description: it.Description, Bundle: digests[folder], Source: source})
		done.Items = append(done.Items, InstalledItem{it.Kind, it.Key, it.Report(SkillHost(now))})
	}
	done.Removed = removeDropped(&change, items, now)
	applied, err := s.Admin.Apply(ctx, by, change)
	done.Revision, done.Warnings = applied.Revision, applied.Warnings
	return done, err
}

// configure gives plugins the settings that they had, and then the new ones.
func configure(items []*skill.Item, settings map[string]string, now *spec.Config) error {
	had := map[string]map[string]string{}
	for _, old := range now.Document.Skills {
		if old.Installed != nil {
			had[old.Installed.Mount()] = old.Installed.Settings()
		}
	}
	taken := map[string]bool{}
	for _, it := range items {
		for name, content := range had[it.Mount()] {
			it.Set(name, content)
		}
		for name, content := range settings {
			taken[name] = it.Set(name, content) || taken[name]
		}
	}
	for _, name := range value.Keys(settings) {
		if !taken[name] {
			return fault.Invalid("Nothing was installed. No plugin here has an option %.80q, or it is sensitive and so cannot be shown to a model.", name)
		}
	}
	return nil
}

// removeDropped takes out what earlier versions of the plugins had, since a plugin has one folder for all its items.
func removeDropped(change *spec.Change, items []*skill.Item, now *spec.Config) (names []string) {
	for _, old := range now.Document.Skills {
		if _, kept := spec.Find(change.Put.Skills, old.Name); kept || old.Installed == nil || old.Installed.Plugin == "" ||
			!slices.ContainsFunc(items, func(it *skill.Item) bool { return it.Mount() == old.Installed.Mount() }) {
			continue
		}
		names, change.Remove = append(names, old.Name), append(change.Remove, spec.Ref{Section: "skills", Key: old.Name})
		if old.Installed.Kind == skill.Subagent && now.Agent(old.Name) != nil {
			change.Remove = append(change.Remove, spec.Ref{Section: "agents", Key: old.Name})
		}
	}
	return names
}

func (from SkillSource) folderName() string {
	address, _, _ := strings.Cut(from.Source, "#")
	name, _, _ := strings.Cut(path.Base(address), ".")
	return name
}

const downloadTime = 5 * time.Minute

// read also returns the source as it is recorded, with a repository's commit.
func (from SkillSource) read(ctx context.Context) (*skill.Tree, string, error) {
	if from.Archive != nil {
		tree, err := skill.Unpack(from.Archive)
		return tree, value.Clean(from.Source, 300), err
	}
	address, branch, _ := strings.Cut(strings.TrimSpace(from.Source), "#")
	if !spec.IsGitAddress(address) {
		return nil, "", fault.Invalid("give an archive, or a git address with no password in it")
	}
	folder, err := os.MkdirTemp("", "bridle-skills-")
	if err != nil {
		return nil, "", err
	}
	defer os.RemoveAll(folder)
	ctx, cancel := context.WithTimeout(ctx, downloadTime)
	defer cancel()
	commit, err := workspace.Download(ctx, workspace.Remote{URL: address, Branch: branch}, folder)
	if err != nil {
		return nil, "", err
	}
	tree, err := skill.Collect(os.DirFS(folder))
	return tree, fmt.Sprintf("%s at %s", address, commit), err
}

// SkillHost says what an installation has, for a portability report.
func SkillHost(now *spec.Config) skill.Host {
	return skill.Host{Program: sandbox.Has, Tool: func(pattern string) bool {
		return slices.Contains(spec.ControlNames, pattern) || len(toolsLike(now, pattern)) > 0
	}}
}
