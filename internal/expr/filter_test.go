package expr

import (
	"context"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

// A case wants true, false, missing, or a part of an error.
var filterCases = []struct{ filter, data, want string }{
	{`data.n == 9007199254740993`, `{"n":9007199254740993}`, "true"},
	{`data.n == 9007199254740993`, `{"n":9007199254740992}`, "false"},
	{`data.n == 9007199254740993`, `{"n":9007199254740992.0}`, "false"},
	{`data.n > 9007199254740992`, `{"n":9007199254740993}`, "true"},
	{`data.n in [9007199254740993]`, `{"n":9007199254740992}`, "false"},
	{`data.n == 18446744073709551615u`, `{"n":18446744073709551614}`, "false"},
	{`data.n > 9223372036854775807`, `{"n":9223372036854775808}`, "true"},
	{`data[0] < data[1] && data[0] + 1 == data[1]`, `[123456789012345678901234567890,123456789012345678901234567891]`, "true"},
	{`data.n == 100 && data.n in [100] && data.n > 99.5`, `{"n":1e2}`, "true"},
	{`data.n > 1 && data.n * 2 > 1`, `{"n":1e99999999}`, "true"},

	{`data.amount * 1.2 > 100 && data.amount * 1.2 == 240`, `{"amount":200}`, "true"},
	{`data.price * 3 == 148.5`, `{"price":49.5}`, "true"},
	{`data.used / data.limit > 0.8`, `{"used":90,"limit":100}`, "true"},
	{`200 * 1.2 == 240 && 49.5 * 3 > 148 && 90 / 100 == 0.9 && 1u + 1 == 2.0`, `{}`, "true"},
	{`0.1 + 0.2 == 0.3 && 1 / 3 * 3 == 1 && int(data * 100) == 1999`, `19.99`, "true"},
	{`data % 2 == 1 && 7.5 % 2 == 1.5 && -7 % 2 == -1 && -7.5 % 2 == -1.5`, `7.0`, "true"},
	{`data.all(n, (n < 0 ? -n : n) > 2.4) && (true ? 1 : 2.5) == 1`, `[-2.5,3,-9223372036854775808,18446744073709551615]`, "true"},
	{`9223372036854775807 + 1 == 9223372036854775808u && 1u - 2u == -1`, `{}`, "true"},
	{`size(data) * 0.5 == 1 && data[1.0] == 6 && data[4 / 2 - 1] == 6 && double(data[0]) / 2 == 2.5`, `[5,6]`, "true"},
	{`int(7 / 2) == 3 && int(data) == 9007199254740993 && uint(2.5) == 2u`, `9007199254740993.5`, "true"},
	{`data / 0 > 1`, `1.5`, "division by zero"},
	{`data % 0 > 1`, `1`, "division by zero"},

	{`type == "invoice.paid" && data.type == "card" && type(data.type) == string`, `{"type":"card"}`, "true"},
	{`data.map(v, type(v)) == [int, double, list, map, null_type, bool]`, `[1,1.0,[],{},null,true]`, "true"},
	{`data.kinds.exists(type, type == "card")`, `{"kinds":["card"]}`, "give it another name"},
	{`data.kinds.exists(kind, type.endsWith(kind))`, `{"kinds":["paid"]}`, "true"},
	{`"order:1" in tags && tags.exists(t, t.startsWith("eu")) && data.all(tags, tags == 1)`, `[1]`, "true"},
	{`data == null`, `null`, "true"},
	{`data[1].a == "é"`, `[[],{"\u0061":"\u00e9"}]`, "true"},
	{`data.a == 2 && size(data) == 1 && data == {"a": 2}`, `{"a":1,"a":2}`, "true"},
	{`data.?a.b.orValue(0) == 0 && !has(data.a)`, `{}`, "true"},
	{`timestamp(data) + duration("1h") > timestamp("2027-01-01T00:30:00Z")`, `"2027-01-01T00:00:00Z"`, "true"},
	{`google.protobuf.DoubleValue{value: 1.5} == data`, `1.5`, "true"},

	{`data.a == 1`, `{}`, "missing"},
	{`data.a.b == 1`, `{"a":null}`, "missing"},
	{`data[3] == 1`, `[]`, "missing"},
	{`data.exists(i, i.a == 1)`, `[{},{"a":2}]`, "missing"},
	{`data.exists(i, i.a == 1)`, `[{},{"a":1}]`, "true"},
	{`data.a == 1 || data.b > 1`, `{"b":"2"}`, "no such overload"},
	{`data.a > 1`, `{"a":"2"}`, "no such overload: > does not take (string, int)"},
	{`data.a`, `{"a":1}`, "not true or false"},
	{`data.a.matches("(")`, `{}`, "filter: line 1, column 16"},
	{`data.a = 1`, `{}`, "filter: line 1, column 8"},
	{`type > 1.5`, `{}`, "filter: line 1, column 6"},
	{`id == "a"`, `{}`, "undeclared reference"},
	{`1 + 1`, `{}`, "must give true or false"},
}

func eventWith(data string) *Event {
	return &Event{ID: "e1", Tenant: "acme", Type: "invoice.paid", Timestamp: "2027-01-02T10:00:00Z", Tags: []string{"order:1", "eu"}, Data: []byte(data)}
}

func evaluate(source, data string) (bool, error) {
	f, err := CompileFilter(source)
	if err != nil {
		return false, err
	}
	return f.Matches(context.Background(), eventWith(data))
}

func TestFilters(t *testing.T) {
	for _, c := range filterCases {
		match, err := evaluate(c.filter, c.data)
		ok := fmt.Sprint(match) == c.want
		if errors.Is(err, ErrMissing) {
			ok = !match && c.want == "missing"
		} else if err != nil {
			ok = !match && len(c.want) > len("missing") && strings.Contains(err.Error(), c.want)
		}
		if !ok {
			t.Errorf("%s on %.50s: got %v, %v, want %s", c.filter, c.data, match, err, c.want)
		}
	}
}

func FuzzFilter(f *testing.F) {
	for _, c := range filterCases {
		f.Add(c.filter, c.data)
	}
	f.Fuzz(func(t *testing.T, source, data string) {
		if _, err := CompileFilter(source); err != nil && !problem.Is(err, http.StatusUnprocessableEntity) {
			t.Fatal(err)
		}
		if !jsontext.Value(data).IsValid(input.Payload) {
			return
		}
		if match, err := evaluate(source, data); err != nil && (match || strings.HasPrefix(err.Error(), "internal error")) {
			t.Fatalf("got %v, %v", match, err)
		}
		if match, err := evaluate("data == data", data); !match {
			t.Fatalf("the data differs from itself: %v", err)
		}
	})
}
