package tracepage

import (
	"errors"
	"regexp"
	"slices"

	"github.com/labstack/echo/v4"

	"bridle/internal/fault"
	"bridle/internal/run"
	"bridle/internal/trace"
	"bridle/internal/trace/explain"
	"bridle/web/site"
)

// mostPairs is how many steps a comparison shows.
const mostPairs = 1000

// A side is one of two runs that are compared.
type side struct {
	view
	run *run.Run
}

type comparison struct {
	left, right side
	with        string
	problem     string
	pairs       []explain.Pair
	// recent are other tasks of the same agent, to choose from.
	recent []trace.Hit
}

// taskID finds an id in a pasted address too.
var taskID = regexp.MustCompile(`(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func (p pages) compare(c echo.Context, v view) (err error) {
	ctx := c.Request().Context()
	k := comparison{left: side{view: v}, with: c.QueryParam("with")}
	if k.left.run, err = v.root(c.QueryParam("run")); err != nil {
		return err
	}
	if k.with == "" {
		hits, err := p.traces.Search(ctx, v.by, trace.Search{Agent: k.left.run.Agent, Tenant: v.Task.Requester.Tenant})
		if err != nil {
			return err
		}
		k.recent = slices.DeleteFunc(hits.Items, func(hit trace.Hit) bool { return hit.Task == v.Task.ID })
		return p.tab(c, v, "Compare", compareTab(k))
	}
	other, err := p.traces.Open(ctx, v.by, trace.Reading{Task: site.ID(taskID.FindString(k.with))})
	if errors.Is(err, fault.ErrNotFound) {
		k.problem = "There is no such task."
		return p.tab(c, v, "Compare", compareTab(k))
	} else if err != nil {
		return err
	}
	k.right.view = view{other.Timeline(), v.by}
	if k.right.run, err = k.right.root(c.QueryParam("with_run")); err != nil {
		return err
	}
	k.pairs = explain.Align(v.Of(k.left.run), k.right.Of(k.right.run))
	return p.tab(c, v, "Compare", compareTab(k))
}
