package api

import (
	"context"
	"net/http"

	"github.com/google/uuid"

	"github.com/labstack/echo/v4"

	"bridle/internal/identity"
	"bridle/internal/slackapp"
	"bridle/internal/trigger"
	"bridle/web/site"
)

type previewInput struct {
	ByName
	Call string `path:"call"`
}

type channelTest struct {
	Items []slackapp.Finding `json:"items"`
}

// Triggers mounts the address that other systems post to, and the calls that say what became of their posts.
func Triggers(s *site.Site, triggers *trigger.Service) {
	s.Inbound("/hooks/:name", trigger.MaxBody, func(c echo.Context, body []byte) error {
		task, err := triggers.Receive(c.Request().Context(), c.Param("name"), c.Request().Header, body)
		if err != nil {
			return err
		} else if task == uuid.Nil {
			return c.NoContent(http.StatusNoContent)
		}
		return c.JSON(http.StatusAccepted, map[string]uuid.UUID{"id": task})
	})
	site.Operation(s, "GET /triggers/{name}/calls", "List a trigger's latest calls, with what became of each", byName(triggers.Status))
	site.Operation(s, "GET /triggers/{name}/calls/{call}", "Get a call's body, and what the trigger's expressions now make of it",
		func(ctx context.Context, by identity.Person, in *previewInput) (trigger.Preview, error) {
			return triggers.Preview(ctx, by, in.Name, site.ID(in.Call), nil)
		})
}

// Channels mounts the address that Slack posts to, and the calls that look after the app.
func Channels(s *site.Site, app *slackapp.Service) {
	s.Inbound("/channels/:name", slackapp.MaxBody, func(c echo.Context, body []byte) error {
		answer, err := app.Receive(c.Request().Context(), c.Param("name"), c.Request().Header, body)
		if err != nil {
			return err
		}
		return c.String(http.StatusOK, answer)
	})
	site.Operation(s, "GET /channels/{name}", "Say how a channel's socket is doing, and which tasks it has not been told of", byName(app.Status))
	site.Operation(s, "POST /channels/{name}/test", "Try a channel's tokens and scopes, and send the caller a direct message",
		func(ctx context.Context, by identity.Person, in *ByName) (channelTest, error) {
			findings, err := app.Test(ctx, by, in.Name)
			return channelTest{findings}, err
		})
	site.Operation(s, "POST /channels/{name}/resend", "Try again now to send all that has not reached a channel", doneByName(app.Resend))
}
