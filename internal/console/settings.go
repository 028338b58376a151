package console

import (
	"slices"
	"strings"
)

// A setting is one field of a subscription. Its row in sections is all that the pages need
// to show it, edit it and name its mistakes.
type setting struct {
	Name, Label       string // Name is its path in the API's JSON
	Control           control
	Hint, Placeholder string
	Options           []option
	Secret            bool // it is never shown again, so it stays as it is unless something is typed

	authType string // the only one that it belongs to
	read     parser[any]
}

// A control is how subscription-form.html draws a setting.
type control string

const (
	line     control = "line"
	short    control = "short" // a line that shares its row
	lines    control = "lines"
	checkbox control = "checkbox"
	choice   control = "choice"
	choices  control = "choices" // of signing profiles
	types    control = "types"   // of events
)

type option struct{ Value, Label string }

// A section is a group of settings that opens and closes together.
type section struct {
	Name, Title string // Name is the member that holds its credentials, if it has any
	Settings    []setting
}

var sections = []section{
	{Settings: []setting{
		{Name: "url", Label: "Endpoint URL", Control: line, Placeholder: "https://example.com/webhooks", Hint: "Each event is sent here as a POST."},
		{Name: "description", Label: "Description", Control: lines, Placeholder: "Optional"},
		{Name: "event_types", Label: "Events", Control: types, Hint: "Choose none to get all of them, future types too.", read: loosely(listOf(asText))},
	}},
	{Title: "Filter and body", Settings: []setting{
		{Name: "filter", Label: "Filter", Control: lines, Placeholder: "data.amount >= 1000", Hint: "A CEL expression over type, tags and data. Only events for which it is true are sent."},
		{Name: "body", Label: "Body", Control: choice, Options: []option{{"envelope", "Id, type, time and data"}, {"raw", "The data alone"}}},
	}},
	{Name: "headers", Title: "Headers", Settings: []setting{
		{Name: "headers", Label: "Headers", Control: lines, Secret: true, read: loosely(asHeaders), Placeholder: "X-API-Key: …", Hint: "One a line. Their values are encrypted, and never shown again."},
	}},
	{Title: "Signing", Settings: []setting{
		{Name: "secret", Label: "Signing secret", Control: line, Secret: true, Hint: "Generated if empty."},
	}},
	{Title: "Pace and retries", Settings: []setting{
		{Name: "timeout", Label: "Timeout", Control: short, read: loosely(asDuration), Placeholder: "The default", Hint: "Such as 10s; 60s at most."},
		{Name: "max_in_flight", Label: "Requests at once", Control: short, read: loosely(asInteger), Placeholder: "32", Hint: "1 to 256."},
		{Name: "rate_limit", Label: "Rate limit", Control: short, read: loosely(asNumber), Placeholder: "None", Hint: "Requests a second."},
		{Name: "retry_schedule", Label: "Retry schedule", Control: short, read: loosely(asSchedule), Placeholder: "The default", Hint: "Waits such as 10s, 5m, 1h; or none."},
		{Name: "retry_statuses", Label: "Also retry on", Control: short, read: loosely(listOf(asInteger)), Placeholder: "No other status", Hint: "4xx statuses, such as 404, 409."},
		{Name: "ordered", Label: "Keep events in order", Control: checkbox, Hint: "Those with the same ordering key are sent one at a time. Ticking this turns off catching up."},
		{Name: "catch_up", Label: "Catch up after an outage", Control: checkbox, Hint: "Deliveries that ran out of retries are sent again once the endpoint recovers, after newer ones."},
	}},
}

var settings = func() (all []setting) {
	for _, s := range sections {
		all = append(all, s.Settings...)
	}
	return all
}()

func loosely[T any](parse parser[T]) parser[any] {
	return func(text string) (any, error) { return parse(text) }
}

// member returns the member of a subscription's JSON that holds a path.
func member(path string) string {
	name, _, _ := strings.Cut(path, ".")
	return name
}

// Class returns the CSS classes of the setting's field.
func (s setting) Class() string {
	if s.authType != "" {
		return string(s.Control) + " if-" + s.authType
	}
	return string(s.Control)
}

// spelled returns a field's value as the subscription's page shows it.
func (s setting) spelled(values []string) string {
	if i := slices.IndexFunc(s.Options, func(o option) bool { return o.Value == spell(values) }); i >= 0 && spell(values) != "" {
		return s.Options[i].Label
	}
	if s.Control == checkbox && len(values) > 0 {
		return "Yes"
	}
	return spell(values)
}
