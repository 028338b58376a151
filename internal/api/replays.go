package api

import (
	"net/http"

	"github.com/pombo/pombo/delivery"
)

type replayRequest struct {
	delivery.Range
	DryRun bool `json:"dry_run"`
}

func (a *api) replayRange(c *call) error {
	var body replayRequest
	if err := c.decodeOptional(&body); err != nil {
		return err
	}
	if body.DryRun {
		queued, err := a.Delivery.CountRange(c.Context(), c.tenant, c.id, body.Range)
		return answer(c, http.StatusOK, map[string]int{"queued": queued}, err)
	}
	progress, err := a.Delivery.ReplayRange(c.Context(), c.tenant, c.id, body.Range)
	return answer(c, http.StatusAccepted, progress, err)
}

func (a *api) replayAll(c *call) error {
	var body replayRequest
	if err := c.decodeOptional(&body); err != nil {
		return err
	}
	all, err := a.Delivery.ReplayAll(c.Context(), body.Range, body.DryRun)
	if body.DryRun {
		return answer(c, http.StatusOK, map[string]any{"queued": all.Queued, "skipped": all.Skipped}, err)
	}
	return answer(c, http.StatusAccepted, map[string]any{"data": all.Started, "skipped": all.Skipped}, err)
}

func (a *api) listReplays(c *call) error {
	page, err := a.Delivery.Replays(c.Context(), c.tenant, c.paging())
	return answer(c, http.StatusOK, page, err)
}

func (a *api) getReplay(c *call) error {
	progress, err := a.Delivery.Progress(c.Context(), c.tenant, c.id)
	return answer(c, http.StatusOK, progress, err)
}
