package pages_test

import (
	"archive/zip"
	"io"
	"strings"
	"testing"

	. "bridle/internal/scripted"
	. "bridle/internal/testkit"
)

func TestFilesAreAttachedAndAdded(t *testing.T) {
	w := Start(t)
	w.Model.Replies(Say("Received."))
	b := asAdmin(w, w.Client.URL)
	b.Choose("Files to attach", "Übersicht 1.csv", "a,b\n1,2\n", "empty.txt", "")
	b.Fill("Task", " ")
	b.Click("Submit")
	b.Sees("Write what you want done.")
	b.Fill("Task", "Read these") // the files are still chosen
	b.Click("Submit")
	b.Sees("Received.", "Übersicht 1.csv", "empty.txt")

	b.Click("All files")
	b.Choose("Files to add", "notes.txt", "Added later")
	b.Click("Add files")
	b.Click("notes.txt")
	b.Sees("Added later")
}

func TestASkillIsInstalledFromAnArchive(t *testing.T) {
	w := Start(t)
	var archive strings.Builder
	zipper := zip.NewWriter(&archive)
	file, err := zipper.Create("greet/SKILL.md")
	OK(t, err)
	_, err = io.WriteString(file, "---\nname: greet\ndescription: Greets people.\n---\nSay hello.\n")
	OK(t, err)
	OK(t, zipper.Close())

	b := asAdmin(w, w.Client.URL)
	b.Go(w.Client.URL + "/admin/skills/install")
	b.Choose("Or an archive", "notes.zip", "This is no archive.")
	b.Click("Install")
	b.Sees("notes.zip")
	b.Choose("Or an archive", "greet.zip", archive.String())
	b.Click("Install")
	b.Sees("Installed 1 item")
	b.Click("greet")
	b.Holds("Description", "Greets people.")
}
