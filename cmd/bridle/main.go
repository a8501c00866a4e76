// Command bridle is the server, and the client for scripts.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type commands struct {
	Serve  serveCommand  `cmd:"" help:"Run the site and the workers."`
	Demo   demoCommand   `cmd:"" help:"Serve a sample billing company, with a scripted model that needs no key."`
	Apply  applyCommand  `cmd:"" help:"Create or replace the configuration items in YAML files."`
	Export exportCommand `cmd:"" help:"Print the configuration as YAML, without its secrets."`
	Run    runCommand    `cmd:"" help:"Submit a task and follow it."`

	Eval  evalCommand  `cmd:"" help:"Run scenarios. The exit status is 1 when one falls short, 2 for bad input, 3 when a model gives no reply, and 4 when unfinished."`
	Trace traceCommand `cmd:"" help:"Print a task's trace, one line a step."`
	Erase eraseCommand `cmd:"" help:"Erase a task or a person, for good."`

	Servers struct {
		Import importServersCommand `cmd:"" help:"Register the MCP servers in settings from Claude, Cursor or VS Code."`
	} `cmd:"" help:"Work with MCP servers."`

	Skills struct {
		Check   skillsCheckCommand   `cmd:"" help:"Say what loads from a folder, and how it carries over. It needs no server."`
		Install skillsInstallCommand `cmd:"" help:"Install skills, plugins, commands and subagents."`
	} `cmd:"" help:"Check and install skills."`

	Knowledge struct {
		Sync knowledgeSyncCommand `cmd:"" help:"Upload a folder's documents. Those that have changed get a new version."`
	} `cmd:"" help:"Manage the documents that agents draw on."`

	Invite        inviteCommand        `cmd:"" help:"Add a person, and print the link at which they choose a password."`
	ResetPassword resetPasswordCommand `cmd:"" help:"Print a link that sets a user's password. Run it beside the server; it needs no token."`
	Backup        backupCommand        `cmd:"" help:"Copy the database and the workspaces to one file. Bridle may be running."`
	Restore       restoreCommand       `cmd:"" help:"Fill a new data folder or an empty database from a backup. The copy starts paused."`

	Doctor     doctorCommand     `cmd:"" help:"Check a running server's database, key, sandbox, models and servers."`
	Completion completionCommand `cmd:"" help:"Print a script that completes commands in a shell."`
	Complete   completeCommand   `cmd:"" hidden:""`

	Version kong.VersionFlag `help:"Print the version." env:"-"`
}

// An exitStatus ends the program with that status, once the command has said all that there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func newParser(more ...kong.Option) *kong.Kong {
	return kong.Must(&commands{}, append(more, kong.Name("bridle"), kong.DefaultEnvars("BRIDLE"), kong.Vars{"version": version()},
		kong.Description("A self-hosted agent harness: agents plan, people approve, and only what was approved can happen."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}))...)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the program at once
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser := newParser(kong.BindTo(ctx, (*context.Context)(nil)))
	command, err := parser.Parse(args)
	parser.FatalIfErrorf(err)
	if err = command.Run(); errors.Is(err, errNoToken) {
		err = errNoToken // without the name of the Go type that kong puts before it
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "bridle:", err)
		os.Exit(1)
	}
}
