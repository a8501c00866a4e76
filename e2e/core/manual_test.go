package core_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"bridle/internal/spec"
	. "bridle/internal/testkit"
	"bridle/internal/tool"
	"bridle/internal/value"
	"bridle/internal/yamldoc"
)

func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		text, err := os.ReadFile(path)
		OK(t, err)
		pages[path] = string(text)
	}
	return pages
}

func TestTheManualsConfigurationIsReadAndFitsItsSchema(t *testing.T) {
	published, err := os.ReadFile("../../docs/configuration.schema.json")
	OK(t, err)
	schema, err := tool.CompileSchema(value.OfText(string(published)))
	OK(t, err)
	isConfiguration := regexp.MustCompile(`^(models|servers|tools|agents|skills|repositories|collections|destinations|schedules|tenants|sign_in):`)
	examples := 0
	for path, page := range manual(t) {
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(page, -1) {
			if !isConfiguration.MatchString(block[1]) || strings.HasSuffix(path, "scenarios.md") && strings.HasPrefix(block[1], "tools:") {
				continue
			}
			examples++
			var plain jsontext.Value
			_, err := yamldoc.Decode([]byte(block[1]), &spec.Document{})
			if err == nil {
				_, _ = yamldoc.Decode([]byte(block[1]), &plain)
				err = schema.Check(value.OfText(string(plain)))
			}
			if err != nil {
				t.Errorf("%s: %v\n%s", path, err, block[1])
			}
		}
	}
	Equal(t, examples > 10, true)
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	for path, page := range manual(t) {
		for _, link := range regexp.MustCompile(`\]\(([^):#]+\.\w+)[#)]`).FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestTheDoctorSaysWhatToDo(t *testing.T) {
	w := Start(t, `servers: [{name: missing, command: /no/such/program}]`)
	output, status := w.CLI("doctor")
	Equal(t, status, 1)
	Contains(t, strings.Join(strings.Fields(output), " "), "ok secret key", "ok server billing 3 tools", "FAULT server missing", "FAULT model default", "Admin, Models")

	output, _ = w.CLI("complete", "--", "serve")
	Contains(t, output, "--database-url")
}

func TestAnOlderProgramRefusesANewerDatabase(t *testing.T) {
	w := Start(t)
	w.SQL(`INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, true)`)
	output, _ := Command(t, nil, "serve", "--listen", "127.0.0.1:0", "--database-url", w.App.DatabaseURL).CombinedOutput()
	Contains(t, string(output), "a newer Bridle has used this database")
}
