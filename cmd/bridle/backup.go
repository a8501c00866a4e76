package main

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"bridle/internal/app"
	"bridle/internal/backup"
	"bridle/internal/plan"
)

type backupCommand struct {
	storage
	File string `arg:"" help:"The zip file to make."`
}

func (c *backupCommand) Run(ctx context.Context) error {
	options, err := c.options("bridle")
	if err != nil {
		return err
	}
	if _, err := os.Lstat(c.File); err == nil {
		return fmt.Errorf("%s already exists: give another name", c.File)
	}
	// Renamed when whole, so a file of that name is never half a backup.
	file, err := os.CreateTemp(filepath.Dir(c.File), filepath.Base(c.File)+".part")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	made, err := app.Backup(ctx, options, file)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), c.File); err != nil {
		return err
	}
	fmt.Printf("Backed up %s to %s.\nThe secret key is not in it, and a restore needs it: keep secret.key or BRIDLE_SECRET_KEY too.\n", contents(made), c.File)
	return nil
}

type restoreCommand struct {
	storage
	File string `arg:"" help:"A file that bridle backup made."`
}

func (c *restoreCommand) Run(ctx context.Context) error {
	options, err := c.options("bridle")
	if err != nil {
		return err
	}
	archive, err := zip.OpenReader(c.File)
	if err != nil {
		return fmt.Errorf("%s is not a whole backup: %w", c.File, err)
	}
	defer archive.Close()
	restored, err := app.Restore(ctx, options, &archive.Reader)
	if err != nil {
		return err
	}
	fmt.Printf("Restored %s from %s.\nThe copy is paused. Stop the original, start this one, and resume it at /admin/resume.\n",
		contents(restored), restored.At.Format("2 Jan 2006 15:04 UTC"))
	return nil
}

func contents(m backup.Manifest) string {
	text := plan.Count(int(m.Rows()), "row") + " and " + plan.Count(m.Files, "workspace file")
	if len(m.LeftOut) > 0 {
		text += fmt.Sprintf(" (not %q, which could not be read)", m.LeftOut[:min(len(m.LeftOut), 20)])
	}
	return text
}
