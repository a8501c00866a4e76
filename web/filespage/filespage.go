package filespage

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/a-h/templ"
	"github.com/google/uuid"
	"github.com/labstack/echo/v4"
	"github.com/tidwall/gjson"

	"bridle/internal/document"
	"bridle/internal/identity"
	"bridle/internal/inbox"
	"bridle/internal/journal"
	"bridle/internal/task"
	"bridle/internal/workspace"
	"bridle/web/site"
	"bridle/web/taskpage"
	"bridle/web/ui"
)

const (
	maxShown = 512 << 10
	// inPanel is how many files the task's own page lists.
	inPanel = 12
)

type pages struct {
	site      *site.Site
	files     *task.Service
	approvals *inbox.Service
	// previews lets one document at a time be read for a page, so that pages cannot keep agents from theirs.
	previews *semaphore.Weighted
}

// Mount adds the pages, the task page's panel, attachments, and the difference beside an approval.
func Mount(s *site.Site, files *task.Service, tasks *taskpage.Pages, approvals *inbox.Service) {
	p := pages{s, files, approvals, semaphore.NewWeighted(1)}
	s.Get("/tasks/:id/files", p.list)
	s.Upload("/tasks/:id/files", taskpage.MaxUpload, p.add)
	s.Get("/tasks/:id/file", p.show)
	s.Get("/tasks/:id/download", p.download)
	s.Get("/tasks/:id/images/:key", p.image)
	s.Get("/tasks/:id/changes", p.changes)
	s.Get("/inbox/:id/workspace", p.besideApproval)
	tasks.Panels = append(tasks.Panels, p.panel)
}

func address(id uuid.UUID, page, path string) string {
	if path != "" {
		page += "?path=" + url.QueryEscape(path)
	}
	return "/tasks/" + id.String() + "/" + page
}

// panel is drawn at every update of a task's page, so it looks no further than it shows.
func (p pages) panel(_ context.Context, by identity.Person, log *journal.Log) (templ.Component, error) {
	t := log.Task
	space := p.files.Workspaces.Of(t.ID)
	if task.Hides(log, by) {
		return nil, nil //nolint:nilnil // a Panel with nothing to show
	} else if space.IsClone() {
		return panel(t.ID, nil, true), nil
	}
	var files []workspace.File
	_ = space.Files().Walk(".", func(f workspace.File) bool { // the page of files says what is wrong
		files = append(files, f)
		return len(files) <= inPanel
	})
	if len(files) == 0 {
		return nil, nil //nolint:nilnil // a Panel with nothing to show
	}
	return panel(t.ID, files, false), nil
}

func (p pages) list(c echo.Context, by identity.Person) error {
	id := site.ID(c.Param("id"))
	page, err := p.files.Files(c.Request().Context(), by, id, c.QueryParam("cursor"))
	if err != nil {
		return err
	}
	_, refused := p.files.MayAddFiles(c.Request().Context(), by, id)
	return p.site.Page(c, ui.Page{Title: "Files"}, listPage(id, page.Items, site.NextPage(c, page.Next), refused == nil))
}

func (p pages) add(c echo.Context, by identity.Person) error {
	id := site.ID(c.Param("id"))
	files, err := taskpage.Attachments(c)
	if err != nil {
		return err
	}
	if err := p.files.AddFiles(c.Request().Context(), by, id, files); err != nil {
		return err
	}
	return site.Redirect(c, address(id, "files", ""))
}

// A preview is the start of a file.
type preview struct {
	task    uuid.UUID
	path    string
	content []byte
	// remark is about the reading of a document, whose text is then the content.
	remark string
}

// imageType is empty unless the file is a picture that can hold no script.
func (v preview) imageType() string {
	if kind := http.DetectContentType(v.content); strings.HasPrefix(kind, "image/") && workspace.IsBinary(v.content) {
		return kind
	}
	return ""
}

func (p pages) show(c echo.Context, by identity.Person) error {
	v := preview{task: site.ID(c.Param("id")), path: c.QueryParam("path")}
	file, err := p.files.OpenFile(c.Request().Context(), by, v.task, v.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if v.content, err = io.ReadAll(io.LimitReader(file, maxShown+1)); err != nil {
		return err
	}
	if kind := v.imageType(); kind != "" && c.QueryParams().Has("image") {
		return c.Stream(http.StatusOK, kind, io.NewSectionReader(file, 0, taskpage.MaxUpload))
	}
	if document.Packed(v.path) {
		if err := p.readDocument(c.Request().Context(), &v, file); err != nil {
			return err
		}
	}
	return p.site.Page(c, ui.Page{Title: v.path}, filePage(v))
}

func (p pages) readDocument(ctx context.Context, v *preview, file *os.File) error {
	if err := p.previews.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.previews.Release(1)
	whole, err := io.ReadAll(io.NewSectionReader(file, 0, document.MaxFile+1))
	if err != nil {
		return err
	}
	d, err := document.Read(ctx, v.path, whole)
	if v.content, v.remark = []byte(d.Text), "This is the text that an agent reads. "+d.Warning; err != nil {
		v.remark = fmt.Sprintf("An agent cannot read this file, because %v.", err)
	}
	return nil
}

func (p pages) download(c echo.Context, by identity.Person) error {
	file, err := p.files.OpenFile(c.Request().Context(), by, site.ID(c.Param("id")), c.QueryParam("path"))
	if err == nil {
		Send(c, file)
	}
	return err
}

func (p pages) image(c echo.Context, by identity.Person) error {
	image, err := p.files.Image(c.Request().Context(), by, site.ID(c.Param("id")), c.Param("key"))
	if err == nil {
		SendImage(c, image)
	}
	return err
}

func (p pages) changes(c echo.Context, by identity.Person) error {
	id := site.ID(c.Param("id"))
	changes, err := p.files.Difference(c.Request().Context(), by, id)
	if err != nil {
		return err
	}
	return p.site.Page(c, ui.Page{Title: "Changes"}, changesPage(id, changes))
}

// besideApproval shows the workspace beside a write that sends or runs its content. The card
// fetches it once, for a viewer who may see the approval, so live updates never repeat the work.
func (p pages) besideApproval(c echo.Context, by identity.Person) error {
	ctx := c.Request().Context()
	_, approval, err := p.approvals.Open(ctx, by, c.Param("id"))
	if err != nil {
		return err
	}
	changes, err := p.files.Workspaces.Of(approval.Run.Task().ID).DifferenceAt(ctx, approval.Call, gjson.GetBytes(approval.Wire, "branch").Str)
	if _, message, ok := site.Refused(err); ok {
		return site.Fragment(c, http.StatusOK, ui.Notice(ui.Bad, "The workspace's difference cannot be shown. "+message))
	} else if err != nil {
		return err
	}
	return site.Fragment(c, http.StatusOK, difference(changes))
}
