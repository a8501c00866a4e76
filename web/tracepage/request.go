package tracepage

import (
	"cmp"
	"fmt"

	"github.com/labstack/echo/v4"

	"bridle/internal/fault"
	"bridle/internal/trace/explain"
	"bridle/web/site"
	"bridle/web/ui"
)

// seen reads the request that the address names: by the form's choice, its path, or else the first.
func seen(c echo.Context, v view) (*explain.Seen, error) {
	q, ok := pick(v.Task.Requests, cmp.Or(c.QueryParam("n"), c.Param("n"), "1"))
	if !ok {
		return nil, fault.NotFound("model request")
	}
	return v.Seen(q)
}

func (p pages) request(c echo.Context, v view) error {
	const tab = "What the agent saw"
	if len(v.Task.Requests) == 0 {
		return p.tab(c, v, tab, ui.Empty("No model was asked"))
	}
	now, err := seen(c, v)
	if err != nil {
		return err
	}
	difference := ""
	if now.Before() != nil {
		before, err := v.Seen(now.Before())
		if err != nil {
			return err
		}
		difference = now.Difference(before)
	}
	return p.tab(c, v, tab, requestTab(v, now, difference))
}

func wholePiece(c echo.Context, v view) error {
	now, err := seen(c, v)
	if err != nil {
		return err
	}
	piece, ok := pick(now.Pieces, c.Param("part"))
	if !ok {
		return fault.NotFound("piece")
	}
	return sendWhole(c, piece.Text)
}

func (v view) requestLink(n int) string { return v.path(fmt.Sprint("/requests/", n)) }

func (v view) apiLink(rest string) string {
	return site.APIPrefix + "/tasks/" + v.Task.ID.String() + rest
}

// pieceRoom shares a page among a request's pieces, so that thousands of them still load.
func pieceRoom(pieces int) int { return max(200, min(shownBytes, 1_000_000/pieces)) }
