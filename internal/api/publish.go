package api

import (
	"context"
	"encoding/json/jsontext"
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
	var draft delivery.Draft
	release, err := a.receive(c, &draft, a.MaxEventBytes+envelopeBytes)
	defer release()
	if err != nil {
		return err
	}
	if key := c.Header.Get("Idempotency-Key"); key != "" {
		key = strings.Trim(key, `"`) // the header's specification quotes it
		if err := input.ID.Check("Idempotency-Key", key); err != nil {
			return err
		}
		if draft.ID != nil && string(*draft.ID) != key {
			return problem.Invalid("id: differs from the Idempotency-Key header; give one of them, or the same in both")
		}
		draft.ID = new(input.EventID(key))
	}
	accepted, err := a.Delivery.Publish(a.Tracer.Continue(c.Context(), c.Header), c.tenant, &draft)
	return answer(c, statusOf(accepted), accepted, err)
}

type batchOf[T any] struct {
	Data []T `json:"data"`
}

func (a *api) publishBatch(c *call) error {
	return publishMany(a, c, func(ctx context.Context, drafts delivery.Batch) ([]delivery.Accepted, error) {
		return a.Delivery.PublishBatch(ctx, c.tenant, drafts)
	})
}

func (a *api) publishAcross(c *call) error { return publishMany(a, c, a.Delivery.PublishAcross) }

// A draftOf is a pointer to either form of an event.
type draftOf[T any] interface {
	*T
	Refuse(error)
}

func publishMany[T any, P draftOf[T]](a *api, c *call, publish func(context.Context, delivery.BatchOf[T]) ([]delivery.Accepted, error)) error {
	if c.Header.Get("Idempotency-Key") != "" {
		return problem.Invalid("Idempotency-Key: cannot be used with a batch; leave it out, and give each event an id")
	}
	var body struct {
		Events delivery.BatchOf[T] `json:"events"`
	}
	release, err := a.receive(c, &body, delivery.MaxBatchBytes)
	defer release()
	if problem.Is(err, http.StatusUnprocessableEntity) {
		if drafts, refused := readEach[T, P](c.body); refused {
			body.Events, err = drafts, nil // publishing finds what is wrong with the rest, and stores none
		}
	}
	if err != nil {
		return err
	}
	accepted, err := publish(a.Tracer.Continue(c.Context(), c.Header), body.Events)
	return answer(c, statusOf(accepted...), batchOf[delivery.Accepted]{accepted}, err)
}

// readEach reads a batch's events one by one, since decoding the whole stops at the first that does not fit its struct.
func readEach[T any, P draftOf[T]](body []byte) (drafts delivery.BatchOf[T], refused bool) {
	var batch struct {
		Events delivery.BatchOf[jsontext.Value] `json:"events"`
	}
	if input.Decode(body, &batch, input.Payload) != nil {
		return nil, false
	}
	drafts = make([]T, len(batch.Events))
	for i, event := range batch.Events {
		if err := input.Decode(event, &drafts[i], input.Payload); err != nil && event.Kind() == '{' {
			P(&drafts[i]).Refuse(err)
			refused = true
		}
	}
	return drafts, refused
}

func statusOf(events ...delivery.Accepted) int {
	if slices.ContainsFunc(events, func(e delivery.Accepted) bool { return !e.Repeat }) {
		return http.StatusAccepted
	}
	return http.StatusOK
}
