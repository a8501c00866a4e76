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

	evalCommands
	traceCommands
	serversCommands
	skillsCommands
	knowledgeCommands
	peopleCommands
	backupCommands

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
