package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"bridle/internal/client"
	"bridle/internal/document"
	"bridle/internal/identity"
	"bridle/internal/knowledge"
	"bridle/internal/view"
)

type knowledgeSyncCommand struct {
	remote
	Dir        string   `arg:"" type:"existingdir" help:"The folder. Hidden files and links in it are passed over."`
	Collection string   `help:"The collection. The default is the folder's name."`
	Tenant     string   `help:"The tenant, or * for every tenant. The default is your own."`
	Roles      []string `help:"A reader needs one of these roles."`
	Attributes []string `help:"A reader needs each of these." placeholder:"NAME=VALUE"`
	Prune      bool     `help:"Delete the tenant's documents in the collection that are not in the folder." env:"-"`
}

func (c *knowledgeSyncCommand) Run(ctx context.Context, api client.Client) error {
	names, err := documentsIn(c.Dir)
	if err != nil {
		return err
	}
	c.Collection = cmp.Or(c.Collection, filepath.Base(c.Dir))
	counts, err := c.putAll(ctx, api, names)
	if err != nil {
		return err
	}
	fmt.Printf("%d added, %d updated, %d unchanged, %d refused\n", counts["added"], counts["updated"], counts["unchanged"], counts["refused"])
	if c.Prune {
		err = c.prune(ctx, api, names)
	}
	if err == nil && counts["refused"] > 0 {
		return exitStatus(1)
	}
	return err
}

// uploadsAtOnce keeps the server busy, and leaves it connections for its tasks.
const uploadsAtOnce = 4

// putAll prints each file's result as it comes, and counts them.
func (c *knowledgeSyncCommand) putAll(ctx context.Context, api client.Client, names []string) (map[string]int, error) {
	var mu sync.Mutex
	counts, done := map[string]int{}, 0
	uploads, ctx := errgroup.WithContext(ctx)
	uploads.SetLimit(uploadsAtOnce)
	for _, name := range names {
		uploads.Go(func() error {
			stored, err := c.put(ctx, api, name)
			if errors.As(err, new(fileError)) {
				stored.Result, stored.Warning = "refused", err.Error()
			} else if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			counts[stored.Result]++
			done++
			fmt.Println(strings.TrimSpace(fmt.Sprintf("[%d/%d] %s: %s. %s", done, len(names), name, stored.Result, stored.Warning)))
			return nil
		})
	}
	return counts, uploads.Wait()
}

// documentsIn lists the files that can be read. None is an error, so that a wrong folder prunes nothing.
func documentsIn(dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		hidden := strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "~$") // the latter is Word's lock
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case entry.Type().IsRegular() && document.Supports(name):
			names = append(names, name)
		default:
			fmt.Printf("%s: passed over, as a link or a format that Bridle does not read\n", name)
		}
		return nil
	})
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s has no file that ends in one of %s", dir, strings.Join(document.Extensions(), " "))
	}
	return names, err
}

// A fileError concerns one file, and lets the others go on.
type fileError struct{ error }

func (c *knowledgeSyncCommand) put(ctx context.Context, api client.Client, name string) (stored knowledge.Stored, err error) {
	if info, err := fs.Stat(os.DirFS(c.Dir), name); err == nil && info.Size() > document.MaxFile {
		return stored, fileError{document.ErrTooLarge}
	}
	content, err := fs.ReadFile(os.DirFS(c.Dir), name)
	if err != nil {
		return stored, fileError{err}
	}
	query := url.Values{"name": {name}, "tenant": {c.Tenant}, "roles": {strings.Join(c.Roles, ",")}, "attributes": {strings.Join(c.Attributes, ",")}}
	reply, err := api.Raw(ctx, "PUT /collections/"+url.PathEscape(c.Collection)+"/documents?"+query.Encode(), "application/octet-stream", content)
	ofFile := []int{http.StatusBadRequest, http.StatusConflict, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	if problem, ok := errors.AsType[*client.Problem](err); ok && slices.Contains(ofFile, problem.Status) {
		return stored, fileError{err}
	} else if err != nil {
		return stored, err
	}
	err = json.Unmarshal(reply, &stored)
	return stored, err
}

func (c *knowledgeSyncCommand) prune(ctx context.Context, api client.Client, names []string) error {
	me, err := client.Call[identity.Person](ctx, api, "GET /me", nil)
	if err != nil {
		return err
	}
	present := map[string]bool{}
	for _, name := range names {
		present[knowledge.NormalName(name)] = true
	}
	query := url.Values{"tenant": {cmp.Or(c.Tenant, me.Tenant)}, "collection": {c.Collection}}
	for {
		page, err := client.Call[view.Page[knowledge.Document]](ctx, api, "GET /documents?"+query.Encode(), nil)
		if err != nil {
			return err
		}
		for _, d := range page.Items {
			if present[d.Name] {
				continue
			}
			if _, err := api.Raw(ctx, "DELETE /documents/"+d.ID.String(), "", nil); err != nil {
				return err
			}
			fmt.Printf("%s: deleted\n", d.Name)
		}
		if query.Set("cursor", page.Next); page.Next == "" {
			return nil
		}
	}
}
