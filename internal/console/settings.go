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
	called   string // replaces Name in the services' messages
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
	Name, Title string // Name is the member that holds its credentials, or shape for the section with the preview
	Settings    []setting
}

var sections = []section{
	{Settings: []setting{
		{Name: "url", Label: "Endpoint URL", Control: line, Placeholder: "https://example.com/webhooks", Hint: "Each event is sent here as a POST."},
		{Name: "description", Label: "Description", Control: lines, Placeholder: "Optional"},
		{Name: "event_types", Label: "Events", Control: types, Hint: "Choose none to get all of them, future types too.", read: loosely(listOf(asText))},
	}},
	{Name: "shape", Title: "Filter, body and transform", Settings: []setting{
		{Name: "filter", Label: "Filter", Control: lines, Placeholder: "data.amount >= 1000", Hint: "A CEL expression over type, tags and data. Only events for which it is true are sent."},
		{Name: "body", Label: "Body", Control: choice, Options: bodyOptions},
		{Name: "transform", Label: "Transform", Control: lines, Placeholder: `{"order": data.id, "cents": data.amount}`, Hint: "A CEL expression over id, type, timestamp, tags and data. Its value is the body, or the text of a chat message."},
	}},
	{Name: "headers", Title: "Headers", Settings: []setting{
		{Name: "headers", Label: "Headers", Control: lines, Secret: true, read: loosely(asHeaders), Placeholder: "X-API-Key: …", Hint: "One a line. Their values are encrypted, and never shown again."},
	}},
	{Name: "auth", Title: "Authentication", Settings: []setting{
		{Name: "auth.type", Label: "Log in with", Control: choice, Options: []option{{"", "Nothing"}, {"basic", "A user name and password"}, {"oauth2", "OAuth2 client credentials"}}, Hint: "Credentials are encrypted, and never shown again."},
		{Name: "auth.username", Label: "User name", Control: short, Secret: true, authType: "basic"},
		{Name: "auth.password", Label: "Password", Control: short, Secret: true, authType: "basic"},
		{Name: "auth.token_url", Label: "Token URL", Control: line, authType: "oauth2", Placeholder: "https://login.example.com/oauth/token"},
		{Name: "auth.client_id", Label: "Client id", Control: line, Secret: true, authType: "oauth2"},
		{Name: "auth.client_secret", Label: "Client secret", Control: line, Secret: true, authType: "oauth2"},
		{Name: "auth.scopes", Label: "Scopes", Control: short, authType: "oauth2", read: loosely(listOf(asText)), Placeholder: "Optional"},
		{Name: "auth.audience", Label: "Audience", Control: short, authType: "oauth2", Placeholder: "Optional"},
	}},
	{Name: "tls", Title: "Certificates", Settings: []setting{
		{Name: "tls.cert", Label: "Client certificate", called: "the client certificate", Control: lines, Secret: true, Placeholder: "-----BEGIN CERTIFICATE-----", Hint: "For an endpoint that asks for one, in PEM, with any intermediates."},
		{Name: "tls.key", Label: "Private key", called: "the private key", Control: lines, Secret: true, Placeholder: "-----BEGIN PRIVATE KEY-----", Hint: "It is encrypted, and never shown again."},
		{Name: "tls.ca", Label: "Certificate authority", called: "a certificate authority", Control: lines, Secret: true, Placeholder: "-----BEGIN CERTIFICATE-----", Hint: "For an endpoint whose own certificate is from a private authority."},
		{Name: "tls.legacy", Label: "Allow older ciphers", called: "“Allow older ciphers”", Control: checkbox, Hint: "TLS 1.2 suites without forward secrecy."},
	}},
	{Title: "Signing", Settings: []setting{
		{Name: "signing", Label: "Signatures", Control: choices, read: loosely(listOf(asText)), Hint: "Each request carries all that are ticked."},
		{Name: "secret", Label: "Signing secret", Control: line, Secret: true, Hint: "Generated if empty."},
	}},
	{Title: "Pace and retries", Settings: []setting{
		{Name: "timeout", Label: "Timeout", Control: short, read: loosely(asDuration), Placeholder: "The default", Hint: "Such as 10s; 60s at most."},
		{Name: "max_in_flight", Label: "Requests at once", Control: short, read: loosely(asInteger), Placeholder: "32", Hint: "1 to 256."},
		{Name: "rate_limit", Label: "Rate limit", Control: short, read: loosely(asNumber), Placeholder: "None", Hint: "Requests a second."},
		{Name: "batch.max_events", Label: "Events in a batch", Control: short, read: loosely(asInteger), Placeholder: "No batches", Hint: "Up to 1,000 in one request."},
		{Name: "batch.max_wait", Label: "Wait for a batch", Control: short, read: loosely(asDuration), Hint: "Such as 5s; 60s at most."},
		{Name: "retry_schedule", Label: "Retry schedule", Control: short, read: loosely(asSchedule), Placeholder: "The default", Hint: "Waits such as 10s, 5m, 1h; or none."},
		{Name: "retry_statuses", Label: "Also retry on", Control: short, read: loosely(listOf(asInteger)), Placeholder: "No other status", Hint: "4xx statuses, such as 404, 409."},
		{Name: "success_statuses", Label: "Also count as delivered", called: "“Also count as delivered”", Control: short, read: loosely(listOf(asInteger)), Placeholder: "Only 2xx", Hint: "3xx statuses, such as 302."},
		{Name: "ordered", Label: "Keep events in order", Control: checkbox, Hint: "Those with the same ordering key are sent one at a time. Ticking this turns off catching up."},
		{Name: "catch_up", Label: "Catch up after an outage", Control: checkbox, Hint: "Deliveries that ran out of retries are sent again once the endpoint recovers, after newer ones."},
	}},
}

var bodyOptions = []option{
	{"envelope", "Id, type, time and data"}, {"raw", "The data alone"}, {"cloudevents", "A CloudEvent"},
	{"slack", "A Slack message"}, {"teams", "A Microsoft Teams message"}, {"discord", "A Discord message"},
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
	switch {
	case len(values) == 0:
		return ""
	case s.Control == choice:
		return labelIn(s.Options, values[0])
	case s.Control == checkbox:
		return "Yes"
	case s.Control == choices:
		labels := make([]string, len(values))
		for i, name := range values {
			labels[i] = profileLabel(name)
		}
		return spell(labels)
	}
	return spell(values)
}

func labelIn(options []option, value string) string {
	if i := slices.IndexFunc(options, func(o option) bool { return o.Value == value }); i >= 0 {
		return options[i].Label
	}
	return value
}
