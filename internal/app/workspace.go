package app

import (
	"context"
	"path/filepath"

	"bridle/internal/builtin/workbench"
	"bridle/internal/sandbox"
	"bridle/internal/task"
	"bridle/internal/tool"
	"bridle/internal/workspace"
	"bridle/web/api"
	"bridle/web/filespage"
	"bridle/web/skillpage"
)

type workspaceArea struct {
	Bench *workbench.Bench
	Files *task.Files
}

// workspaceTools declares the area's built-in tools. It runs before the configuration is read.
func (a *App) workspaceTools(ctx context.Context) (tools []tool.Tool) {
	a.Bench = &workbench.Bench{Hub: a.Hub, Log: a.Log}
	a.Files = &task.Files{} // the API takes it before openWorkspace fills it in
	var err error
	if a.Bench.Sandbox, err = sandbox.Open(ctx, a.Data, a.Workspaces); err != nil {
		a.Bench.NoSandbox = err.Error()
		a.Log.Warn("the shell is off", "cause", err)
	}
	for _, builtin := range a.Bench.Builtins() {
		tools = append(tools, builtin.Tool)
	}
	return tools
}

// openWorkspace wires workspaces, the sandbox and skills.
func (a *App) openWorkspace(context.Context) error {
	folder, err := filepath.Abs(a.Workspaces)
	if err != nil {
		return err
	}
	if a.Bench.Unpacked, err = filepath.Abs(filepath.Join(a.Data, "skills")); err != nil {
		return err
	}
	a.Bench.Store, a.Bench.Config, a.Bench.Journal = workspace.Store(folder), a.Config, a.Journal
	a.onClose(a.Bench.Close)
	for _, builtin := range a.Bench.Builtins() {
		a.Gate.Builtins[builtin.Name] = builtin.Run
	}
	a.Files.Journal, a.Files.Store = a.Journal, a.Bench.Store
	api.Files(a.Site, a.Files)
	api.Skills(a.Site, a.Admin)
	filespage.Mount(a.Site, a.Files, a.TaskPages, a.Inbox)
	skillpage.Mount(a.Site, a.Admin, a.Bench.NoSandbox)
	return nil
}
