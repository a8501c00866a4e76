package task

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"bridle/internal/content"
	"bridle/internal/document"
	"bridle/internal/fault"
	"bridle/internal/identity"
	"bridle/internal/journal"
	"bridle/internal/run"
	"bridle/internal/spec"
	"bridle/internal/value"
	"bridle/internal/workspace"
)

// What a model is shown of the files that come with one message, without a tool.
const (
	shownText   = 64 << 10
	shownImages = 20
	// showPatience bounds how long the requester waits for them to be read.
	showPatience = 30 * time.Second
)

// An attaching is files on their way into a task.
type attaching struct {
	files []Attachment
	event run.Attached
}

// readAttachments checks files, and reads what a model can be shown of them.
func readAttachments(ctx context.Context, files []Attachment) (a attaching, err error) {
	paths, err := checkAttachments(files)
	if err != nil || len(files) == 0 {
		return a, err
	}
	ctx, cancel := context.WithTimeout(ctx, showPatience)
	defer cancel()
	a.files = files
	text, images := shownText, shownImages
	for i, file := range files {
		shown := show(ctx, paths[i], file.Content, text, images)
		a.event.Files, text, images = append(a.event.Files, shown), text-len(shown.Text), images-len(shown.Images)
	}
	return a, nil
}

// show reads a file within so many bytes of text and so many images.
func show(ctx context.Context, path string, file []byte, text, images int) run.Attachment {
	shown := run.Attachment{Path: value.Valid(path)}
	if document.IsImage(file) {
		if shown.Note = "It is an image, and there are too many to show."; images > 0 {
			shown.Note, shown.Images = "", []content.Image{document.FitImage(ctx, path, file)}
		}
		return shown
	}
	d, err := document.ReadShort(ctx, path, file, text)
	if err == nil {
		shown.Images, err = document.DrawScans(ctx, path, file, d.Scans[:min(len(d.Scans), images)])
	}
	switch {
	case errors.Is(err, document.ErrLong):
		shown.Note = run.TooLongToShow
	case err != nil:
		shown.Note = fmt.Sprintf("It cannot be read, because %v.", err)
	case strings.TrimSpace(d.Text) == "":
		shown.Note = strings.TrimSpace("It has no text. " + d.Warning)
	default:
		shown.Text, shown.Note = d.Text, d.Warning
	}
	return shown
}

// records returns the event, if there are files.
func (a attaching) records() []run.Record {
	if len(a.files) == 0 {
		return nil
	}
	return []run.Record{{Event: a.event.Stored()}}
}

// keeping adds the storing of the images to what commits with the event.
func (a attaching) keeping(with []journal.Projection) []journal.Projection {
	images := a.event.Images()
	if len(images) == 0 {
		return with
	}
	return append(with, func(ctx context.Context, c *journal.Commit) error {
		return journal.KeepImages(ctx, c.Queries, c.Task.ID, images)
	})
}

// putFiles writes files into the workspace of a task that exists, if they are its requester's.
func (s *Service) putFiles(ctx context.Context, by identity.Person, id uuid.UUID, files []Attachment) (attaching, error) {
	name, err := s.MayAddFiles(ctx, by, id)
	if err != nil {
		return attaching{}, err
	}
	a, err := readAttachments(ctx, files)
	if err != nil {
		return a, err
	}
	defer s.dropUnowned(context.WithoutCancel(ctx), id) // it may be erased meanwhile
	return a, s.attach(id, cmp.Or(s.Config.Known().Agent(name), &spec.CompiledAgent{}), files)
}

// AddFiles puts more of the requester's files into a task's workspace. Runs that begin later are shown them.
func (s *Service) AddFiles(ctx context.Context, by identity.Person, id uuid.UUID, files []Attachment) error {
	a, err := s.putFiles(ctx, by, id, files)
	if err != nil {
		return err
	}
	return s.Engine.Update(ctx, id, func(l *journal.Log) error {
		if l.Task.Size.Full() == "" { // else no run can begin
			l.Add(a.records()...)
		}
		return nil
	}, a.keeping(nil)...)
}

// mostHandedOver bounds the files that one task takes from another, in bytes.
const mostHandedOver = 64 << 20

// HandedOver lists the files that a new task takes from one that was handed over: all of its workspace or, if that is a
// repository or too much, the files that were attached to it.
func (s *Service) HandedOver(ctx context.Context, by identity.Person, id uuid.UUID) (files []workspace.File, err error) {
	if err := s.MayReadFiles(ctx, by, id); err != nil {
		return nil, err
	}
	space := s.Workspaces.Of(id)
	for _, folder := range []workspace.Folder{space.Files(), space.Attached()} {
		size := int64(0)
		files = nil
		err := folder.Walk(".", func(file workspace.File) bool {
			files, size = append(files, file), size+file.Size
			return len(files) <= maxAttachments
		})
		if err != nil || len(files) <= maxAttachments && size <= mostHandedOver && (folder != space.Files() || !space.IsClone()) {
			return files, err
		}
	}
	return nil, fault.Refuse(fault.ErrTooLarge, "That task has too many files to copy. Download those that you need, and attach them.")
}

// takeOver adds another task's files to those that a person attaches, which come first where names are the same.
func (s *Service) takeOver(ctx context.Context, by identity.Person, from uuid.UUID, own []Attachment) ([]Attachment, error) {
	files, err := s.HandedOver(ctx, by, from)
	if err != nil {
		return nil, err
	}
	space := s.Workspaces.Of(from)
	for _, file := range files {
		if slices.ContainsFunc(own, func(a Attachment) bool { return a.Path == file.Path }) {
			continue
		}
		content, err := space.Files().Read(ctx, file.Path, file.Size)
		if err != nil {
			content, err = space.Attached().Read(ctx, file.Path, file.Size)
		}
		if err != nil {
			return nil, err
		}
		own = append(own, Attachment{file.Path, content})
	}
	return own, nil
}

// Image returns one of the images that a task's models have been shown, or could have been.
func (s *Service) Image(ctx context.Context, by identity.Person, id uuid.UUID, key string) (content.Image, error) {
	log, err := s.openForFiles(ctx, by, id)
	if err != nil {
		return content.Image{}, err
	}
	for _, record := range log.Records { // other parts hold results, which not everyone who sees the task may read
		for _, image := range run.ImagesIn(record.Event) {
			if image.Key == key && key != "" {
				image.Bytes = log.Task.Parts.Read(image.Part)
				return image, log.Err()
			}
		}
	}
	return content.Image{}, fault.NotFound("image")
}
