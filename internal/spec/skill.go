package spec

import (
	"regexp"
	"slices"
	"strings"

	"bridle/internal/skill"
)

// A Skill is instructions, and files, that an agent loads on demand. It is installed, or written here.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Instructions is the body of a skill that has no files.
	Instructions string `json:"instructions,omitempty"`
	// Bundle is the digest of an installed skill's files, and Source is where they came from.
	Bundle string `json:"bundle,omitempty"`
	Source string `json:"source,omitempty"`

	// Installed is what the store read from the bundle.
	Installed *skill.Item `json:"-"`
}

// Key implements item.
func (s *Skill) Key() string { return s.Name }

var (
	skillName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.:-]{0,199}$`)
	digest    = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

func (s *Skill) check(c checker) {
	c.need(skillName.MatchString(s.Name), "name", "give a name of up to 200 letters, digits and _ . : -, starting with a letter or digit")
	c.need(s.Description != "", "description", "say what the skill is for, and when to use it")
	if s.Bundle == "" {
		c.need(s.Instructions != "", "instructions", "give instructions, or install the skill with bridle skills install")
		return
	}
	c.need(digest.MatchString(s.Bundle), "bundle", "this is not the digest of an installed skill")
	c.need(s.Instructions == "", "instructions", "an installed skill's instructions are in its files")
}

// Item returns the skill ready to render, or nil if its files were never installed here.
func (s *Skill) Item() *skill.Item {
	if s.Bundle != "" {
		return s.Installed
	}
	return &skill.Item{
		Kind: skill.Skill, Name: s.Name, Key: s.Name, Description: s.Description, Body: s.Instructions,
		Claude: skill.Claude{ModelInvocable: true, UserInvocable: true},
	}
}

// Version names the skill's files in short.
func (s *Skill) Version() string { return s.Bundle[:min(len(s.Bundle), 12)] }

// SkillsOf returns the skills that an agent may use.
func (c *Config) SkillsOf(agent *CompiledAgent) (skills []Skill) {
	for _, s := range c.Document.Skills {
		if matches(agent.Skills, s.Name) {
			skills = append(skills, s)
		}
	}
	return skills
}

// FindSkill finds a skill by its whole name or, if that leaves no doubt, without its plugin's.
func FindSkill(skills []Skill, name string) (Skill, bool) {
	if s, ok := Find(skills, name); ok {
		return s, true
	}
	skills = slices.DeleteFunc(slices.Clone(skills), func(s Skill) bool {
		return !strings.HasSuffix(s.Name, ":"+name) && (s.Installed == nil || s.Installed.Name != name && !s.Installed.AlsoNamed(name))
	})
	if len(skills) != 1 {
		return Skill{}, false
	}
	return skills[0], true
}
