package api

import (
	"context"

	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
	"bridle/internal/task"
	"bridle/internal/view"
	"bridle/internal/workspace"
	"bridle/web/filespage"
	"bridle/web/site"
)

type taskFileInput struct {
	site.ByID
	Path string `path:"path"`
}

type imageInput struct {
	site.ByID
	Key string `path:"key" doc:"The image's key in the task's events."`
}

type addFilesInput struct {
	site.ByID
	Body struct {
		Files []task.Attachment `json:"files"`
	}
}

// Files mounts the calls on a task's workspace.
func Files(s *site.Site, files *task.Service) {
	site.Operation(s, "GET /tasks/{id}/files", "List a task's workspace",
		func(ctx context.Context, by identity.Person, in *pageOfInput) (view.Page[workspace.File], error) {
			return files.Files(ctx, by, site.ID(in.ID), in.Cursor)
		})
	// The route's last parameter takes the rest of the address, slashes included.
	site.StreamOperation(s, "GET /tasks/{id}/files/{path}", "Get one file's bytes",
		func(ctx context.Context, by identity.Person, in *taskFileInput) (func(echo.Context), error) {
			file, err := files.OpenFile(ctx, by, site.ID(in.ID), in.Path)
			return func(c echo.Context) { filespage.Send(c, file) }, err
		})
	site.StreamOperation(s, "GET /tasks/{id}/images/{key}", "Get an image as a model is sent it",
		func(ctx context.Context, by identity.Person, in *imageInput) (func(echo.Context), error) {
			image, err := files.Image(ctx, by, site.ID(in.ID), in.Key)
			return func(c echo.Context) { filespage.SendImage(c, image) }, err
		})
	site.Operation(s, "GET /tasks/{id}/changes", "Compare a task's workspace with what it started from", onePage(byID(files.Difference)))
	site.Operation(s, "POST /tasks/{id}/files", "Add files to a task's workspace",
		func(ctx context.Context, by identity.Person, in *addFilesInput) (site.Done, error) {
			return site.Done{}, files.AddFiles(ctx, by, site.ID(in.ID), in.Body.Files)
		})
}
