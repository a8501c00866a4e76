package faults_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"bridle/internal/journal"
	"bridle/internal/postgres"
	"bridle/internal/run"
	. "bridle/internal/testkit"
)

func TestG5G6AfterADatabaseOutageEverythingGoesOn(t *testing.T) {
	w := Start(t)
	w.Model.Plays("", quoteThenChange)
	arrives, release := hold(t, w.Server)
	task := approved(w.Person)
	arrives()

	settings, err := pgxpool.ParseConfig(w.App.DatabaseURL)
	OK(t, err)
	name := settings.ConnConfig.Database
	settings.ConnConfig.Database = "postgres"
	server, err := pgx.ConnectConfig(t.Context(), settings.ConnConfig)
	OK(t, err)
	defer server.Close(context.Background())
	allow := func(connections string) {
		_, err := server.Exec(t.Context(), "ALTER DATABASE "+name+" ALLOW_CONNECTIONS "+connections)
		OK(t, err)
	}
	allow("false")
	_, err = server.Exec(t.Context(), "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = $1", name)
	OK(t, err)
	asked := len(w.Model.Requests())
	release()
	Eventually(t, "the lease has lapsed", func() bool { return !w.App.Node.Accepting() })
	status, _ := w.Page("/readyz")
	Equal(t, status, http.StatusServiceUnavailable)
	Equal(t, len(w.Model.Requests()), asked) // what cannot be recorded is not done

	allow("true")
	Eventually(t, "the node is ready", func() bool { status, _ := w.Page("/readyz"); return status == http.StatusOK })
	Lacks(t, concludesOnce(w.Person, task), "unknown") // the result was kept in hand
	concludesOnce(w.Person, approved(w.Person))
	Equal(t, w.Server.Ledger(), []string{quoted, changed, quoted, changed})
}

func TestAnEmbeddedDatabaseThatIsKilledComesBack(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cluster, err := postgres.Start(t.Context(), dir, slog.Default())
	OK(t, err)
	defer cluster.Stop()
	execute := func(statement string) error {
		conn, err := pgx.Connect(t.Context(), cluster.URL())
		if err == nil {
			defer conn.Close(t.Context())
			_, err = conn.Exec(t.Context(), statement)
		}
		return err
	}
	server := func() (pid int) {
		content, _ := os.ReadFile(filepath.Join(dir, "data", "postmaster.pid"))
		_, _ = fmt.Sscan(string(content), &pid)
		return pid
	}
	OK(t, execute("CREATE TABLE kept ()"))
	killed := server()
	Equal(t, killed > 1, true)
	OK(t, syscall.Kill(killed, syscall.SIGKILL))
	Eventually(t, "it answers again", func() bool { return server() != killed && execute("TABLE kept") == nil })
}

func TestG5AWriteThatAFullDiskCannotRecordIsNotSent(t *testing.T) {
	w := Start(t)
	w.Model.Plays("", quoteThenChange)
	w.SQL(`
CREATE SEQUENCE refusals;
CREATE FUNCTION full_disk() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
	IF position(',"key":'::bytea IN NEW.events) > 0 AND position('"source":'::bytea IN NEW.events) > 0 THEN
		PERFORM nextval('refusals');
		RAISE disk_full;
	END IF;
	RETURN NEW;
END $$;
CREATE TRIGGER full_disk BEFORE INSERT ON commits FOR EACH ROW EXECUTE FUNCTION full_disk()`)
	task := approved(w.Person)
	Eventually(t, "the write's intent has been refused three times", func() (enough bool) {
		OK(t, w.App.Pool.QueryRow(t.Context(), "SELECT last_value >= 3 FROM refusals").Scan(&enough))
		return enough
	})
	Equal(t, w.Server.Ledger(), []string{quoted})

	w.SQL("DROP TRIGGER full_disk ON commits")
	concludesOnce(w.Person, task)
	Equal(t, w.Server.Ledger(), []string{quoted, changed})
}

func TestG6ARunThatPanicsFailsAndHarmsNoOther(t *testing.T) {
	w := Start(t)
	w.Model.Plays("", quoteThenChange)
	w.OnCommit(func(_ context.Context, c *journal.Commit) error {
		if _, asks := c.Records[len(c.Records)-1].Event.(*run.Intended); asks && strings.Contains(c.Task.Root().Brief, "cursed") {
			panic("a bug")
		}
		return nil
	})
	arrives, release := hold(t, w.Server)
	other := approved(w.Person)
	arrives()

	cursed := w.Submit("support", "A cursed task")
	w.Approve(cursed, run.KindPlan)
	Contains(t, w.Ends(cursed, run.FailedRun).Conclusion, "internal error", "No writes were made.")
	release()
	concludesOnce(w.Person, other)
	Equal(t, w.Server.Ledger(), []string{quoted, changed})
}
