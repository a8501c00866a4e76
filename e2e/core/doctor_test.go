package core_test

import (
	"strings"
	"testing"

	. "bridle/internal/testkit"
)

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
