package api

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/google/uuid"
	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
	"bridle/internal/view"
	"bridle/web/site"
)

// A handler answers an operation. Most only hand their input to a use case, and are made by the functions below.
type handler[In, Out any] = func(context.Context, identity.Person, *In) (Out, error)

// A ByName is the input of a call on one thing that has a name.
type ByName struct {
	Name string `path:"name"`
}

// An idAndBody is the input of a change to one thing.
type idAndBody[Body any] struct {
	site.ByID
	Body Body
}

// noInput calls a use case that needs only the caller.
func noInput[Out any](use func(context.Context, identity.Person) (Out, error)) handler[struct{}, Out] {
	return func(ctx context.Context, by identity.Person, _ *struct{}) (Out, error) {
		return use(ctx, by)
	}
}

// byID calls a use case with the id in the address.
func byID[Out any](use func(context.Context, identity.Person, uuid.UUID) (Out, error)) handler[site.ByID, Out] {
	return func(ctx context.Context, by identity.Person, in *site.ByID) (Out, error) {
		return use(ctx, by, site.ID(in.ID))
	}
}

// byName calls a use case with the name in the address.
func byName[Out any](use func(context.Context, identity.Person, string) (Out, error)) handler[ByName, Out] {
	return func(ctx context.Context, by identity.Person, in *ByName) (Out, error) {
		return use(ctx, by, in.Name)
	}
}

// doneByID is byID for a use case that has nothing to return.
func doneByID(use func(context.Context, identity.Person, uuid.UUID) error) handler[site.ByID, site.Done] {
	return func(ctx context.Context, by identity.Person, in *site.ByID) (site.Done, error) {
		return site.Done{}, use(ctx, by, site.ID(in.ID))
	}
}

// doneByName is byName for a use case that has nothing to return.
func doneByName(use func(context.Context, identity.Person, string) error) handler[ByName, site.Done] {
	return func(ctx context.Context, by identity.Person, in *ByName) (site.Done, error) {
		return site.Done{}, use(ctx, by, in.Name)
	}
}

// withCursor calls a use case with the cursor of a list.
func withCursor[Out any](use func(context.Context, identity.Person, string) (Out, error)) handler[site.Paged, Out] {
	return func(ctx context.Context, by identity.Person, in *site.Paged) (Out, error) {
		return use(ctx, by, in.Cursor)
	}
}

// withQuery calls a use case with the query's parameters.
func withQuery[Query, Out any](use func(context.Context, identity.Person, Query) (Out, error)) handler[Query, Out] {
	return func(ctx context.Context, by identity.Person, in *Query) (Out, error) {
		return use(ctx, by, *in)
	}
}

// withBody calls a use case with the request's body.
func withBody[Body, Out any](use func(context.Context, identity.Person, Body) (Out, error)) handler[struct{ Body Body }, Out] {
	return func(ctx context.Context, by identity.Person, in *struct{ Body Body }) (Out, error) {
		return use(ctx, by, in.Body)
	}
}

// byIDWithBody calls a use case with the id in the address and the request's body.
func byIDWithBody[Body, Out any](use func(context.Context, identity.Person, uuid.UUID, Body) (Out, error)) handler[idAndBody[Body], Out] {
	return func(ctx context.Context, by identity.Person, in *idAndBody[Body]) (Out, error) {
		return use(ctx, by, site.ID(in.ID), in.Body)
	}
}

// onePage answers with a whole list, in the form of a page that has no next.
func onePage[In, Item any](list handler[In, []Item]) handler[In, view.Page[Item]] {
	return func(ctx context.Context, by identity.Person, in *In) (view.Page[Item], error) {
		items, err := list(ctx, by, in)
		return view.Page[Item]{Items: items}, err
	}
}

// download sends a file as it is written.
func download(s *site.Site, contentType, name string, write func(io.Writer) error) func(echo.Context) {
	return func(c echo.Context) {
		c.Response().Header().Set("Content-Type", contentType)
		c.Response().Header().Set("Content-Disposition", fmt.Sprintf("attachment; filename=%q", name))
		if err := write(c.Response()); err != nil {
			s.Log.Warn("an export was cut short", "file", name, "error", err)
			panic(http.ErrAbortHandler) // so that part of a file is not taken for the whole
		}
	}
}
