package main

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bridle/internal/admin/install"
	"bridle/internal/client"
	"bridle/internal/plan"
	"bridle/internal/sandbox"
	"bridle/internal/skill"
)

type skillsCheckCommand struct {
	Dir  string `arg:"" help:"The folder to search."`
	JSON bool   `help:"Print the items and errors as JSON." env:"-"`
}

type checkedSkill struct {
	Kind        skill.Kind `json:"kind"`
	Name        string     `json:"name"`
	Description string     `json:"description"`
	Path        string     `json:"path"`
}

func (c *skillsCheckCommand) Run() error {
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	whole, _ := filepath.Abs(c.Dir) // it has just been opened
	items, problems := skill.Load(skillsIn(root.FS(), whole), filepath.Base(whole))
	for i := range problems {
		problems[i].Path = filepath.Join(c.Dir, problems[i].Path)
	}
	var checked []checkedSkill
	for _, it := range items {
		checked = append(checked, checkedSkill{it.Kind, it.Name, it.Description, filepath.Join(c.Dir, it.Path)})
	}
	if c.JSON {
		err := printJSON(struct {
			Items  []checkedSkill  `json:"items"`
			Errors []skill.Problem `json:"errors"`
		}{checked, problems})
		return cmp.Or(err, failIfAny(problems))
	}
	// Which tools there are is known only to a server.
	host := skill.Host{Program: sandbox.Has, Tool: func(string) bool { return true }}
	for i, it := range items {
		report := it.Report(host)
		fmt.Printf("%s %s (%q)\n", it.Kind, it.Key, checked[i].Path)
		printFindings("standard", report.Standard)
		printFindings("supplied", report.Supplied)
		printFindings("will not work", report.Unsupported)
	}
	return summarizeSkills("loaded", len(items), problems)
}

// printFindings quotes what is not plain text, since a skill's author chose some of the words.
func printFindings(label string, findings []string) {
	for _, finding := range findings {
		fmt.Printf("  %-14s %s\n", label, strings.ReplaceAll(strings.Trim(fmt.Sprintf("%q", finding), `"`), `\"`, `"`))
	}
}

func summarizeSkills(verb string, n int, problems []skill.Problem) error {
	for _, problem := range problems {
		printFindings("error", []string{problem.Path + ": " + problem.Message + "."})
	}
	fmt.Printf("%s %s, %s\n", plan.Count(n, "item"), verb, plan.Count(len(problems), "error"))
	return failIfAny(problems)
}

func failIfAny(problems []skill.Problem) error {
	if len(problems) > 0 {
		return exitStatus(1)
	}
	return nil
}

type skillsInstallCommand struct {
	remote
	Source string            `arg:"" help:"A folder, a zip, tar or tar.gz archive, or a git address with an optional #branch."`
	Set    map[string]string `help:"Give a plugin's option a value, as NAME=VALUE." mapsep:"none" env:"-"`
}

func (c *skillsInstallCommand) Run(ctx context.Context, api client.Client) error {
	body, err := c.body()
	if err != nil {
		return fmt.Errorf("nothing was installed from %s: %w", c.Source, err)
	}
	if c.Set != nil {
		body["settings"] = c.Set
	}
	done, err := client.Call[install.Installation](ctx, api, "POST /skills", body)
	if err != nil {
		return err
	}
	for _, it := range done.Items {
		fmt.Println(it.Kind, it.Name)
		printFindings("will not work", it.Report.Unsupported)
	}
	printFindings("removed", done.Removed)
	return summarizeSkills("installed", len(done.Items), done.Errors)
}

func (c *skillsInstallCommand) body() (client.Fields, error) {
	if strings.Contains(c.Source, "://") || strings.HasPrefix(c.Source, "git@") {
		return client.Fields{"source": c.Source}, nil
	}
	info, err := os.Stat(c.Source)
	if err != nil {
		return nil, err
	}
	whole, _ := filepath.Abs(c.Source) // it has just been found
	if info.IsDir() {
		tree, err := skill.Collect(skillsIn(os.DirFS(c.Source), whole))
		if err != nil {
			return nil, err
		}
		return client.Fields{"source": whole, "archive": tree.Zip()}, nil
	} else if info.Size() > skill.MaxBytes {
		return nil, fmt.Errorf("it is larger than %d MiB", skill.MaxBytes>>20)
	}
	archive, err := os.ReadFile(c.Source)
	return client.Fields{"source": whole, "archive": archive}, err
}

// skillsIn narrows a folder named .claude to the parts that can be installed. The rest is transcripts, credentials and
// caches, which must not be sent to a server.
func skillsIn(folder fs.FS, path string) fs.FS {
	if links, ok := folder.(fs.ReadLinkFS); ok && filepath.Base(path) == ".claude" {
		return claudeFolder{links}
	}
	return folder
}

type claudeFolder struct{ fs.ReadLinkFS }

func (c claudeFolder) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(c.ReadLinkFS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return name == "." && !slices.Contains([]string{"skills", "commands", "agents"}, entry.Name())
	}), err
}
