package console

import (
	"net/url"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/shape"
	"github.com/pombo/pombo/subscriptions"
)

const previewChoices = 10

// sampleData stands in while the tenant has no event, and the catalogue no example.
const sampleData = `{"amount": 4200, "currency": "eur"}`

// previewPage is the parts of the subscription's form that follow what is typed.
type previewPage struct {
	Suggested option // the chat format that the URL calls for
	Event     history.Event
	Matches   bool
	Body      []byte
	Problem   string
}

// recentEvents lists those that the form offers for its preview.
func (c *console) recentEvents(v *visit) (options []option, err error) {
	recent, err := c.History.Events(v.Context(), v.Tenant, history.EventFilter{Limit: previewChoices})
	for _, event := range recent.Data {
		if !event.Erased {
			options = append(options, option{event.ID, event.Type + ", " + exactly(event.AcceptedAt, v.Zone)})
		}
	}
	return options, err
}

func (c *console) preview(v *visit) (err error) {
	var p previewPage
	if target, err := url.Parse(v.Field("url")); err == nil && shape.ChatServiceOf(target) != v.Field("body") {
		p.Suggested = option{shape.ChatServiceOf(target), labelIn(bodyOptions, shape.ChatServiceOf(target))}
	}
	trial := delivery.Trial{
		EventID: v.Field("preview_event"), Filter: input.Given(v.Field("filter")), Transform: input.Given(v.Field("transform")),
		Body: input.Given(subscriptions.Body(v.Field("body"))),
	}
	if trial.EventID != "" {
		p.Event, err = c.History.Event(v.Context(), v.Tenant, trial.EventID)
	} else {
		p.Event, err = c.sampleEvent(v)
		trial.Type, trial.Data = p.Event.Type, p.Event.Data
	}
	if err == nil {
		p.Body, p.Matches, err = c.Delivery.PreviewBody(v.Context(), v.Tenant, trial)
	}
	if err != nil {
		if problem.From(err).Cause != nil {
			return err
		}
		p.Problem = problem.From(err).Detail
	}
	return show(v, "preview", p)
}

func (c *console) sampleEvent(v *visit) (history.Event, error) {
	catalogue, err := c.Catalog.All(v.Context())
	for _, t := range catalogue {
		if t.Example != nil {
			return history.Event{Type: t.Name, Data: t.Example}, nil
		}
	}
	return history.Event{Type: "invoice.paid", Data: []byte(sampleData)}, err
}
