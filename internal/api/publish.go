package api

import (
	"net/http"
	"slices"
	"strings"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

// envelopeBytes is room for all of an event but its data.
const envelopeBytes = 16 << 10

func (a *api) publish(c *call) error {
	limit := a.MaxEventBytes + envelopeBytes
	release, err := a.reserve(c, limit)
	if err != nil {
		return err
	}
	defer release()
	var draft delivery.Draft
	if err := c.decode(&draft, limit, input.Payload); err != nil {
		return err
	}
	if key := c.Header.Get("Idempotency-Key"); key != "" {
		key = strings.Trim(key, `"`) // the header's specification quotes it
		if err := input.ID.Check("Idempotency-Key", key); err != nil {
			return err
		}
		if draft.ID != nil && *draft.ID != key {
			return problem.Invalid("id: differs from the Idempotency-Key header; give one of them, or the same in both")
		}
		draft.ID = &key
	}
	accepted, err := a.Delivery.Publish(a.Tracer.Continue(c.Context(), c.Header), c.tenant, &draft)
	return answer(c, statusOf(accepted), accepted, err)
}

type batchOf[T any] struct {
	Data []T `json:"data"`
}

func (a *api) publishBatch(c *call) error {
	if c.Header.Get("Idempotency-Key") != "" {
		return problem.Invalid("Idempotency-Key: cannot stand for a batch; leave it out, and give each event an id")
	}
	release, err := a.reserve(c, delivery.MaxBatchBytes)
	if err != nil {
		return err
	}
	defer release()
	var body struct {
		Events delivery.Batch `json:"events"`
	}
	if err := c.decode(&body, delivery.MaxBatchBytes, input.Payload); err != nil {
		return err
	}
	accepted, err := a.Delivery.PublishBatch(a.Tracer.Continue(c.Context(), c.Header), c.tenant, body.Events)
	return answer(c, statusOf(accepted...), batchOf[delivery.Accepted]{accepted}, err)
}

func statusOf(events ...delivery.Accepted) int {
	if slices.ContainsFunc(events, func(e delivery.Accepted) bool { return !e.Repeat }) {
		return http.StatusAccepted
	}
	return http.StatusOK
}
