package delivery

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	orderingKeyBytes = 256
	mostTags         = 10
	tagBytes         = 128
	furthestDelivery = 30 * 24 * time.Hour
)

// Draft is an event to publish. Type and Data are required.
type Draft struct {
	Type        string         `json:"type"`
	Data        jsontext.Value `json:"data"` // well-formed JSON
	ID          *input.EventID `json:"id"`
	Timestamp   *input.Time    `json:"timestamp"`
	OrderingKey string         `json:"ordering_key"`
	Tags        []string       `json:"tags"`
	DeliverAt   *input.Time    `json:"deliver_at"`

	misfit error
}

// Refuse marks a draft that could not be read, so that its batch's refusal names it beside any others.
func (d *Draft) Refuse(misfit error) { d.misfit = misfit }

// TenantDraft is an event of a batch over many tenants.
type TenantDraft struct {
	Tenant string `json:"tenant"`
	Draft
}

// Batch is events of one tenant to publish together.
type Batch = BatchOf[Draft]

// BatchOf is a list of events in any form.
type BatchOf[T any] []T

// UnmarshalJSONFrom stops at MaxBatchEvents, before millions of tiny events fill memory.
func (b *BatchOf[T]) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '[' {
		return json.UnmarshalDecode(decoder, (*[]T)(b))
	}
	_, err := decoder.ReadToken()
	for *b = nil; err == nil && decoder.PeekKind() != ']'; {
		if len(*b) == MaxBatchEvents {
			return problem.TooLarge("a batch may have %d events at most; split it", MaxBatchEvents)
		}
		*b = append(*b, *new(T))
		err = json.UnmarshalDecode(decoder, &(*b)[len(*b)-1])
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

func (s *Service) check(d *Draft) error {
	var idErr error
	if d.ID != nil {
		idErr = input.ID.Check("id", string(*d.ID))
	}
	if err := cmp.Or(input.EventType.Check("type", d.Type), idErr, checkTags(d.Tags)); err != nil {
		return err
	}
	switch {
	case len(d.Data) == 0:
		return problem.Invalid("data: is required; give any JSON value, null if there is nothing to say")
	case len(d.Data) > s.config.MaxEventBytes:
		return problem.TooLarge("data: has %d bytes, and the limit is %d (--max-event-bytes); publish a link to it instead", len(d.Data), s.config.MaxEventBytes)
	case input.TooDeep(d.Data, input.MaxDepth):
		return problem.Invalid("data: nests too deeply; it may have %d levels", input.MaxDepth)
	case len(d.OrderingKey) > orderingKeyBytes:
		return problem.Invalid("ordering_key: may have %d bytes at most", orderingKeyBytes)
	case d.DeliverAt != nil && time.Until(d.DeliverAt.Time) > furthestDelivery:
		return problem.Invalid("deliver_at: may be 30 days ahead at most")
	}
	return nil
}

func checkTags(tags []string) error {
	if len(tags) > mostTags {
		return problem.Invalid("tags: may have %d entries at most", mostTags)
	}
	for i, tag := range tags {
		if tag == "" || len(tag) > tagBytes || !utf8.ValidString(tag) || strings.ContainsFunc(tag, unicode.IsControl) {
			return problem.Invalid("tags[%d]: must be 1 to %d bytes of text with no control character, such as order:1042", i, tagBytes)
		}
	}
	return nil
}

func (d *Draft) event(tenant string) *webhook.Event {
	e := &webhook.Event{Tenant: tenant, Type: d.Type, OrderingKey: d.OrderingKey}
	for _, tag := range d.Tags {
		if !slices.Contains(e.Tags, tag) {
			e.Tags = append(e.Tags, tag)
		}
	}
	if d.ID != nil {
		e.CallerID = string(*d.ID)
	}
	if d.Timestamp != nil {
		e.Happened = d.Timestamp.Time.Format(time.RFC3339Nano)
	}
	if d.DeliverAt != nil && d.DeliverAt.Time.After(time.Now()) {
		e.DeliverAt = webhook.TimeOf(d.DeliverAt.Time)
	}
	e.SetData(d.Data)
	return e
}
