package api

import (
	"cmp"
	"net/http"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/subscriptions"
)

func (a *api) createSubscription(c *call) error {
	var draft subscriptions.Draft
	if err := c.decode(&draft, smallBody); err != nil {
		return err
	}
	if dryRun := c.query.Get("dry_run"); dryRun != "" {
		return a.checkSubscription(c, draft, dryRun)
	}
	sub, created, err := a.Subscriptions.Create(c.Context(), c.tenant, draft)
	if err != nil {
		return err
	}
	type withSecret struct {
		subscriptions.View
		subscriptions.Secret
	}
	secret, secretErr := sub.Secret()
	if !created && draft.Secret == nil {
		secret, secretErr = a.Subscriptions.Reveal(c.Context(), sub)
	}
	view, err := a.Subscriptions.Show(c.Context(), sub)
	c.w.Header().Set("ETag", view.ETag)
	return answer(c, createdOrOK(created), withSecret{view, secret}, cmp.Or(err, secretErr))
}

func (a *api) checkSubscription(c *call, draft subscriptions.Draft, dryRun string) error {
	if dryRun != "true" {
		return problem.Invalid("dry_run: must be true, or be left out")
	}
	type verdict struct {
		New   bool `json:"new"`
		Spare int  `json:"spare"`
	}
	isNew, spare, err := a.Subscriptions.Check(c.Context(), c.tenant, draft)
	return answer(c, http.StatusOK, verdict{isNew, spare}, err)
}

func (a *api) listSubscriptions(c *call) error {
	page, err := a.Subscriptions.List(c.Context(), c.tenant, c.paging())
	return answer(c, http.StatusOK, page, err)
}

func (a *api) getSubscription(c *call) error {
	sub, err := a.Subscriptions.Get(c.Context(), c.tenant, c.id)
	return a.show(c, sub, "", err)
}

func (a *api) updateSubscription(c *call) error {
	change := subscriptions.Change{IfMatch: c.Header.Get("If-Match")}
	if err := c.decode(&change, smallBody); err != nil {
		return err
	}
	sub, err := a.Subscriptions.Update(c.Context(), c.tenant, c.id, change)
	return a.show(c, sub, "", err)
}

func (a *api) deleteSubscription(c *call) error {
	return c.noContent(a.Subscriptions.Delete(c.Context(), c.tenant, c.id))
}

func (a *api) getSecret(c *call) error {
	sub, err := a.Subscriptions.Get(c.Context(), c.tenant, c.id)
	if err != nil {
		return err
	}
	secret, err := a.Subscriptions.Reveal(c.Context(), sub)
	return answer(c, http.StatusOK, secret, err)
}

func (a *api) rotateSecret(c *call) error {
	var rotation subscriptions.Rotation
	if err := c.decodeOptional(&rotation); err != nil {
		return err
	}
	secret, err := a.Subscriptions.Rotate(c.Context(), c.tenant, c.id, rotation)
	return answer(c, http.StatusOK, secret, err)
}

func (a *api) pause(c *call) error {
	if err := c.decodeNothing(); err != nil {
		return err
	}
	sub, err := a.Subscriptions.Pause(c.Context(), c.tenant, c.id)
	return a.show(c, sub, "", err)
}

func (a *api) resume(c *call) error {
	var body struct {
		ReplaySince *input.Time `json:"replay_since"`
	}
	if err := c.decodeOptional(&body); err != nil {
		return err
	}
	if body.ReplaySince == nil {
		sub, err := a.Subscriptions.Resume(c.Context(), c.tenant, c.id)
		return a.show(c, sub, "", err)
	}
	sub, replay, err := a.Delivery.ResumeAndReplay(c.Context(), c.tenant, c.id, *body.ReplaySince)
	return a.show(c, sub, replay.ID, err)
}

func (a *api) test(c *call) (err error) {
	var body struct {
		Type string `json:"type"`
	}
	if err := cmp.Or(a.Access.Spend(c.caller, access.TestCost-access.RequestCost), c.decodeOptional(&body)); err != nil {
		return err
	}
	var attempt history.Attempt
	c.turn.Yield(func() { attempt, err = a.Delivery.Test(c.Context(), c.tenant, c.id, body.Type) })
	return answer(c, http.StatusOK, attempt, err)
}

func (a *api) preview(c *call) error {
	var trial delivery.Trial
	release, err := a.receive(c, &trial, a.MaxEventBytes+envelopeBytes)
	defer release()
	if err != nil {
		return err
	}
	preview, err := a.Delivery.Preview(c.Context(), c.tenant, c.id, trial)
	return answer(c, http.StatusOK, preview, err)
}

func (a *api) show(c *call, sub *subscriptions.Subscription, replayID string, err error) error {
	if err != nil {
		return err
	}
	type withReplay struct {
		subscriptions.View
		ReplayID string `json:"replay_id,omitzero"`
	}
	view, err := a.Subscriptions.Show(c.Context(), sub)
	c.w.Header().Set("ETag", view.ETag)
	return answer(c, http.StatusOK, withReplay{view, replayID}, err)
}
