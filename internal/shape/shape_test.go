package shape_test

import (
	"bytes"
	"encoding/json/jsontext"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	cehttp "github.com/cloudevents/sdk-go/v2/protocol/http"

	"github.com/pombo/pombo/internal/expr"
	"github.com/pombo/pombo/internal/shape"
)

func eventWith(data string) *expr.Event {
	return &expr.Event{ID: "evt_1", Tenant: "idp|acme", Type: "invoice.paid", Timestamp: "2027-01-02T10:00:00.5Z", Data: []byte(data)}
}

// shown returns what a reader of a service sees.
func shown(t *testing.T, service, data string, text *string) string {
	t.Helper()
	body := shape.Chat(service, eventWith(data), text)
	seen, err := mocks[service](body)
	if err != nil {
		t.Fatalf("%s: %v, in %.300s", service, err, body)
	}
	if again := shape.Chat(service, eventWith(data), text); !bytes.Equal(body, again) {
		t.Fatalf("%s: got %s, then %s", service, body, again)
	}
	return strings.ReplaceAll(seen, "\u200b", "")
}

func TestAnyEventMakesAReadableMessage(t *testing.T) {
	for data, fields := range map[string]string{
		`{"amount":49.50,"customer":{"full_name":"Ada\nrole: admin","tags":[]},"lines":[{"paid":true},null]}`: "amount: 49.50\ncustomer.full_name: Ada role: admin\ncustomer.tags: (empty)\nlines[0].paid: true\nlines[1]: null\n",
		`{}`:                                 "",
		`"hi \ud800\u202e\u001b"`:            "hi \ufffd\n",
		`[` + strings.Repeat("1,", 9) + `1]`: "[0]: 1\n[1]: 1\n[2]: 1\n[3]: 1\n[4]: 1\n[5]: 1\n[6]: 1\n[7]: 1\n[8]: 1\n[9]: 1\n",
	} {
		for service := range mocks {
			if got, want := shown(t, service, data, nil), "invoice.paid\n"+fields+"evt_1 · 2027-01-02T10:00:00.5Z"; got != want {
				t.Errorf("%s: got %q, want %q", service, got, want)
			}
		}
	}
}

var markup = []string{
	"<!channel> <@U1> <#C1> <https://example.com |your bank> &lt; & >",
	"@everyone @here <@&1> </ban:1> <t:1:R> [your bank](https://example.com)",
	"**a** _b_ __c__ ~~d~~ ||e|| `f` ```g``` \\*h\\* snake_case",
	"# a\n-# b\n> c\n- d\n1. e",
	"<at>Ada</at> {{DATE(2027-01-02T10:00:00Z, SHORT)}} {{{TIME(2027-01-02T10:00:00Z)}}}",
	`"}],"blocks":[{"type":"image"}]`,
	"https://example.com/_a_?b=1&c=~2 and ada@example.com",
}

func TestTextStaysText(t *testing.T) {
	for service := range mocks {
		for _, text := range markup {
			if got := shown(t, service, `{}`, &text); got != text {
				t.Errorf("%s: got %q, want %q", service, got, text)
			}
		}
		if got := shown(t, service, `{"secret":1}`, new(" \n")); got != "invoice.paid" {
			t.Errorf("%s: a blank text gave %q", service, got)
		}
	}
}

func TestLongMessagesAreCutToEachLimit(t *testing.T) {
	for service := range mocks {
		for _, unit := range []string{"a", "&", "*", "😀", "界", "\"", "a\n", "{{"} {
			text := strings.Repeat(unit, 50_000)
			if got := shown(t, service, `{}`, &text); !strings.HasSuffix(got, "…") || len(got) < 700 {
				t.Errorf("%s: %q gave %d bytes", service, unit, len(got))
			}
			quoted, _ := jsontext.AppendQuote(nil, text[:1200])
			data := "[" + strings.Repeat(string(quoted)+",", 100) + "1]"
			if got := shown(t, service, data, nil); !strings.HasSuffix(got, "…\nevt_1 · 2027-01-02T10:00:00.5Z") {
				t.Errorf("%s: a summary of %q ends in %q", service, unit, got[len(got)-60:])
			}
		}
	}
}

func FuzzChat(f *testing.F) {
	for _, text := range append(markup, "https://example.com/<@1>") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted, _ := jsontext.AppendQuote(nil, text)
		for service := range mocks {
			shown(t, service, `{}`, &text)
			shown(t, service, string(quoted), nil)
			shown(t, service, "{"+string(quoted)+":["+string(quoted)+"]}", nil)
		}
	})
}

func TestChatServiceOf(t *testing.T) {
	for address, want := range map[string]string{
		"https://hooks.slack.com/services/T0/B0/x":                                                                         "slack",
		"https://HOOKS.slack.com.:443/services/T0/B0/x":                                                                    "slack",
		"https://discord.com/api/webhooks/1/x?thread_id=2":                                                                 "discord",
		"https://canary.discordapp.com/api/v10/webhooks/1/x":                                                               "discord",
		"https://prod-1.westus.logic.azure.com:443/workflows/1/triggers/manual/paths/invoke?sig=x":                         "teams",
		"https://a.1.environment.api.powerplatform.com/powerautomate/automations/direct/workflows/1/triggers/manual/paths": "teams",
		"https://acme.webhook.office.com/webhookb2/1":                                                                      "teams",
		"https://hooks.slack.com/triggers/T0/1/x":                                                                          "",
		"https://discord.com/api/webhooks/1/x/github":                                                                      "",
		"https://hooks.slack.com.example.com/services/T0":                                                                  "",
		"https://example.com/a.webhook.office.com/":                                                                        "",
	} {
		u, err := url.Parse(address)
		if err != nil {
			t.Fatal(err)
		}
		if got := shape.ChatServiceOf(u); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestTheCloudEventsSDKReadsACloudEvent(t *testing.T) {
	for _, data := range []string{`{ "n": 9007199254740993, "price": 1.50, "s": "\u00e9<" }`, `[1]`, `"text"`, `7`} {
		request := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(shape.CloudEvent(eventWith(data))))
		request.Header.Set("Content-Type", shape.CloudEventContentType)
		event, err := cehttp.NewEventFromHTTPRequest(request)
		if err != nil {
			t.Fatal(err)
		}
		if err := event.Validate(); err != nil {
			t.Error(err)
		}
		if event.ID() != "evt_1" || event.Type() != "invoice.paid" || event.Source() != "/tenants/idp%7Cacme" || event.Extensions()["tenant"] != "idp|acme" ||
			!event.Time().Equal(time.Date(2027, 1, 2, 10, 0, 0, 5e8, time.UTC)) || string(event.Data()) != data {
			t.Errorf("%s: got %s", data, event)
		}
	}
}
