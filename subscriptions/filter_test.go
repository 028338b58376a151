package subscriptions

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

func TestPatterns(t *testing.T) {
	for pattern, want := range map[string]bool{
		"invoice.paid": true, "invoice.*": true, "invoice.paid*": true, "inv*": true, "*": true,
		"invoice": false, "Invoice.*": false, "invoice.paid.*": false, "paid": false,
	} {
		s := &Subscription{document: document{Settings: Settings{EventTypes: []string{"other", pattern}}}}
		if err := checkPatterns(s.EventTypes); err != nil || s.WantsType("invoice.paid") != want {
			t.Errorf("%s: got %v, %v", pattern, !want, err)
		}
	}
}

var filterCases = []struct{ filter, data, want string }{
	{`data.n == 9007199254740993`, `{"n":9007199254740993}`, "true"},
	{`data.n == 9007199254740993`, `{"n":9007199254740992}`, "false"},
	{`data.n > 9007199254740992`, `{"n":9007199254740993}`, "true"},
	{`data.n in [9007199254740993]`, `{"n":9007199254740992}`, "false"},
	{`data.n == 18446744073709551615u`, `{"n":18446744073709551614}`, "false"},
	{`data.n > 9223372036854775807`, `{"n":9223372036854775808}`, "true"},
	{`data.n == 100 && data.n in [100] && data.n > 99.5`, `{"n":1e2}`, "true"},
	{`data.n > 1`, `{"n":1e999}`, "true"},
	{`type == "invoice.paid" && data.type == "card" && type(data.type) == string`, `{"type":"card"}`, "true"},
	{`data.kinds.exists(type, type == "card")`, `{"kinds":["card"]}`, "give it another name"},
	{`data.kinds.exists(kind, type.endsWith(kind))`, `{"kinds":["paid"]}`, "true"},
	{`data == null`, `null`, "true"},
	{`data[1].a == "é"`, `[[],{"a":"\u00e9"}]`, "true"},
	{`data.?a.b.orValue(0) == 0 && !has(data.a)`, `{}`, "true"},
	{`data.a == 1`, `{}`, "no such key: a"},
	{`data.a > 1`, `{"a":"2"}`, "no such overload"},
	{`data.a`, `{"a":1}`, "not true or false"},
	{`data.all(a, data.all(b, a == b))`, "[" + strings.Repeat("1,", 999) + "1]", "cost limit"},
	{`data.a.matches("(")`, `{}`, "line 1, column 16"},
	{`data.a = 1`, `{}`, "line 1, column 8"},
}

func evaluate(source, data string) (bool, error) {
	f, err := compileFilter(source)
	if f == nil {
		return false, err
	}
	return f.matches(&Candidate{Type: "invoice.paid", Data: []byte(data)})
}

func TestFilters(t *testing.T) {
	for _, c := range filterCases {
		match, err := evaluate(c.filter, c.data)
		if err == nil && fmt.Sprint(match) != c.want || err != nil && (match || len(c.want) <= len("false") || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s on %.50s: got %v, %v, want %s", c.filter, c.data, match, err, c.want)
		}
	}
}

func FuzzFilter(f *testing.F) {
	for _, c := range filterCases {
		f.Add(c.filter, c.data)
	}
	f.Fuzz(func(t *testing.T, source, data string) {
		if _, err := compileFilter(source); err != nil && !problem.Is(err, http.StatusUnprocessableEntity) {
			t.Fatal(err)
		}
		if !jsontext.Value(data).IsValid(input.Payload) {
			return
		}
		if match, err := evaluate(source, data); match && err != nil {
			t.Fatalf("it matches, though %v", err)
		}
		if match, err := evaluate("data == data", data); !match {
			t.Fatalf("the data differs from itself: %v", err)
		}
	})
}
