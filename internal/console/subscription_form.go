package console

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/subscriptions"
)

// noRetries spells the empty schedule, since an empty field means the operator's.
const noRetries = "none"

type subscriptionForm struct {
	Existing *subscriptions.Subscription // nil for a new one
	Choices  []typeChoice
	Patterns string // the wanted types that the catalogue lacks
}

type typeChoice struct {
	Name, Description string
	Chosen            bool
}

func (c *console) newSubscription(v *visit) error { return c.showSubscriptionForm(v, nil) }

func (c *console) editSubscription(v *visit) error {
	sub, err := c.Subscriptions.Get(v.Context(), v.Tenant, v.id)
	if err != nil {
		return err
	}
	if v.Refusal == "" {
		v.Form = valuesOf(sub.Settings)
	}
	return c.showSubscriptionForm(v, sub)
}

func (c *console) showSubscriptionForm(v *visit, existing *subscriptions.Subscription) error {
	types, err := c.Catalog.All(v.Context())
	if err != nil {
		return err
	}
	form, wanted := subscriptionForm{Existing: existing}, v.wantedTypes()
	for _, t := range types {
		form.Choices = append(form.Choices, typeChoice{t.Name, t.Description, slices.Contains(wanted, t.Name)})
		wanted = slices.DeleteFunc(wanted, func(name string) bool { return name == t.Name })
	}
	form.Patterns = spell(wanted)
	return show(v, "subscription-form", form)
}

func (c *console) createSubscription(v *visit) error {
	f := &fields{visit: v}
	draft := subscriptions.Draft{Change: f.change(), Secret: optional(f, "secret", asText)}
	var sub *subscriptions.Subscription
	if f.err == nil {
		sub, _, f.err = c.Subscriptions.Create(v.Context(), v.Tenant, draft)
	}
	if v.refused(f.err) {
		return c.newSubscription(v)
	}
	if f.err != nil {
		return f.err
	}
	return v.goTo(v.pathTo("subscriptions", sub.ID), "subscribed", nil)
}

func (c *console) updateSubscription(v *visit) error {
	f := &fields{visit: v}
	if change := f.change(); f.err == nil {
		_, f.err = c.Subscriptions.Update(v.Context(), v.Tenant, v.id, change)
	}
	if v.refused(f.err) {
		return c.editSubscription(v)
	}
	return v.goTo(v.pathTo("subscriptions", v.id), "saved", f.err)
}

// valuesOf fills in the form. What follows the operator's defaults stays empty, and so goes on following them.
func valuesOf(s subscriptions.Settings) url.Values {
	values := url.Values{
		"url": {s.URL}, "description": {s.Description}, "event_types": s.EventTypes, "filter": {s.Filter}, "body": {string(s.Body)},
		"max_in_flight": {strconv.Itoa(s.MaxInFlight)}, "retry_schedule": {spell(s.RetrySchedule)}, "retry_statuses": {spell(s.RetryStatuses)},
	}
	if s.Ordered {
		values.Set("ordered", "on")
	}
	if s.RateLimit != 0 {
		values.Set("rate_limit", strconv.FormatFloat(s.RateLimit, 'f', -1, 64))
	}
	if s.Timeout != 0 {
		values.Set("timeout", s.Timeout.String())
	}
	if s.RetrySchedule != nil && len(s.RetrySchedule) == 0 {
		values.Set("retry_schedule", noRetries)
	}
	return values
}

// change is the reverse of valuesOf.
func (f *fields) change() subscriptions.Change {
	change := subscriptions.Change{
		URL:           input.Given(f.Field("url")),
		Description:   input.Given(f.Field("description")),
		EventTypes:    input.Given(f.wantedTypes()),
		Filter:        input.Given(f.Field("filter")),
		Body:          input.Given(subscriptions.Body(f.Field("body"))),
		Ordered:       input.Given(f.Field("ordered") != ""),
		MaxInFlight:   input.Given(optional(f, "max_in_flight", asInteger)),
		RateLimit:     input.Given(orZero(f, "rate_limit", asNumber)),
		Timeout:       input.Given(optional(f, "timeout", asDuration)),
		RetrySchedule: input.Given(orZero(f, "retry_schedule", asSchedule)),
		RetryStatuses: input.Given(orZero(f, "retry_statuses", listOf(asInteger))),
	}
	// Header values are never shown, so an empty field keeps them.
	if headers := orZero(f, "headers", asHeaders); headers != nil || f.Field("drop_headers") != "" {
		change.Headers = input.Given(headers)
	}
	return change
}

// wantedTypes joins the ticked boxes and the typed patterns, which share a name.
func (v *visit) wantedTypes() []string {
	types, _ := listOf(asText)(spell(v.Form["event_types"])) // any text will do
	return types
}

func asSchedule(text string) ([]input.Duration, error) {
	if strings.EqualFold(text, noRetries) {
		return []input.Duration{}, nil
	}
	return listOf(asDuration)(text)
}

// asHeaders never quotes a line, which may hold a secret.
func asHeaders(text string) (input.Strings, error) {
	headers := input.Strings{}
	for i, line := range strings.Split(text, "\n") {
		name, value, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		switch _, twice := headers[name]; {
		case twice:
			return nil, problem.Invalid("line %d repeats a name; give each header once", i+1)
		case found:
			headers[name] = value
		case name != "":
			return nil, problem.Invalid("line %d has no colon; write each header as Name: value", i+1)
		}
	}
	return headers, nil
}
