package console

import (
	"errors"
	"slices"
	"time"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/console/chart"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

const (
	chartedTime     = 48 * time.Hour
	certificateLead = 30 * 24 * time.Hour // how long before its end a client certificate gets a warning
)

type subscriptionPage struct {
	subscriptions.View
	Path       string
	Condition  verdict
	Facts      []option // its settings, by label
	Misspelt   []misspelling
	Unreplayed *webhook.Span
	LastReplay *delivery.Progress
	Charts     []chart.Chart
	Recent     deliveryTable
	TestTypes  []catalog.EventType

	// Only in answer to a form:
	Secret *subscriptions.Secret
	Test   *history.Attempt
}

// CertificateEndsSoon reports whether to warn of the client certificate's expiry.
func (p subscriptionPage) CertificateEndsSoon() bool {
	return p.TLS != nil && p.TLS.CertificateEnds != nil && time.Until(*p.TLS.CertificateEnds) < certificateLead
}

func (c *console) subscription(v *visit) error { return c.showSubscription(v, subscriptionPage{}, nil) }

// showSubscription fills in the rest of a page that may hold what a form brought, or its error.
func (c *console) showSubscription(v *visit, p subscriptionPage, formErr error) error {
	if v.refused(formErr) {
		p = subscriptionPage{}
	} else if formErr != nil {
		return formErr
	}
	p.Path = v.pathTo("subscriptions", v.id)
	v.address = p.Path
	sub, err := c.Subscriptions.Get(v.Context(), v.Tenant, v.id)
	if err != nil {
		return err
	}
	if p.View, err = c.Subscriptions.Show(v.Context(), sub); err != nil {
		return err
	}
	if err := c.describe(v, sub, &p); err != nil {
		return err
	}
	if p.Test != nil && replyOf(*p.Test, p.SuccessStatuses).Tone != "good" {
		v.Form.Set("done", "test-failed")
	}
	v.state, p.Condition = string(p.Health.State), conditionOf(p.View)
	if v.Field("done") == "test-failed" && v.Notice() != nil {
		p.Condition = verdict{Tone: "bad", Label: "Test failed"}
	}
	return show(v, "subscription", p)
}

func (c *console) describe(v *visit, sub *subscriptions.Subscription, p *subscriptionPage) error {
	var typesErr, recentErr, spellingErr, factsErr error
	p.TestTypes, typesErr = c.Catalog.All(v.Context())
	p.Recent, recentErr = c.recentOf(v, v.id)
	p.Misspelt, spellingErr = c.misspellings(v, p.EventTypes...)
	p.Facts, factsErr = factsOf(p.View)

	hours, hoursErr := c.History.Activity(v.Context(), sub.SubscriptionKey, chartedTime)
	p.Charts = activityCharts(hours, v.Zone)

	all, replaysErr := c.Delivery.Replays(v.Context(), v.Tenant, input.Paging{Limit: input.MaxPage})
	own := slices.DeleteFunc(all.Data, func(r delivery.Progress) bool { return r.SubscriptionID != v.id })
	if p.Unreplayed = unreplayed(sub, own); len(own) > 0 {
		p.LastReplay = &own[0]
	}
	return errors.Join(typesErr, recentErr, spellingErr, factsErr, hoursErr, replaysErr)
}

// factsOf lists the settings that have a value, apart from those at the top of the page.
func factsOf(view subscriptions.View) (facts []option, err error) {
	values, err := valuesOf(view)
	for _, s := range settings[len(sections[0].Settings):] {
		if value := s.spelled(values[s.Name]); value != "" {
			facts = append(facts, option{value, s.Label})
		}
	}
	return facts, err
}

func (c *console) revealSecret(v *visit) error {
	sub, err := c.Subscriptions.Get(v.Context(), v.Tenant, v.id)
	if err != nil {
		return err
	}
	secret, err := c.Subscriptions.Reveal(v.Context(), sub)
	return c.showSubscription(v, subscriptionPage{Secret: &secret}, err)
}

func (c *console) rotateSecret(v *visit) error {
	f := &fields{visit: v}
	rotation := subscriptions.Rotation{Grace: optional(f, "grace", asDuration)}
	if f.err != nil {
		return f.err
	}
	secret, err := c.Subscriptions.Rotate(v.Context(), v.Tenant, v.id, rotation)
	if err == nil {
		v.Form.Set("done", "rotated")
	}
	return c.showSubscription(v, subscriptionPage{Secret: &secret}, err)
}

func (c *console) sendTest(v *visit) error {
	var attempt history.Attempt
	err := c.Access.Spend(v.Caller, access.TestCost-access.RequestCost)
	if err == nil {
		v.turn.Yield(func() { attempt, err = c.Delivery.Test(v.Context(), v.Tenant, v.id, v.Field("type")) })
	}
	return c.showSubscription(v, subscriptionPage{Test: &attempt}, err)
}
