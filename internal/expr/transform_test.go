package expr

import (
	"context"
	"encoding/json/jsontext"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/input"
)

// A case wants the JSON, or "error: " and a part of one.
var transformCases = []struct{ transform, data, want string }{
	{`{"id": id, "tenant": tenant, "type": type, "at": timestamp, "tags": tags}`, `{}`,
		`{"id":"e1","tenant":"acme","type":"invoice.paid","at":"2027-01-02T10:00:00Z","tags":["order:1","eu"]}`},
	{`data`, ` { "z": [1.50, -0, 1E2, { } ], "a": "\u00e9 \ud800" } `, `{"z":[1.50,-0,1E2,{}],"a":"\u00e9 \ud800"}`},
	{`data.map(n, n)`, `[1.50,-0,1e999,123456789012345678901234567890,9007199254740993]`, `[1.50,-0,1e999,123456789012345678901234567890,9007199254740993]`},
	{`[data * 100, data / 2, 1 / 3, 200 * 1.2, -data, 2.50]`, `19.99`, `[1999,9.995,0.3333333333333333,240,-19.99,2.5]`},
	{`[string(data), "%s %d %.1f 100%%".format([data, data, data]), "%.2f".format([3])]`, `19.90`, `["19.90","19.90 19.90 19.9 100%","3.00"]`},
	{`data.map(k, k) + {"y": 1, "b": 2, "x": 3}.map(k, k)`, `{"z":1,"a":2,"m":3}`, `["z","a","m","y","b","x"]`},
	{`{"a": 1, ?"b": data.?b, ?"c": data.?c, "d": data.?d, "a": [?data.?b, ?data.?c]}`, `{"c":1.0}`, `{"c":1.0,"d":null,"a":[1.0]}`},
	{`{1: true, false: b"hi", "t": timestamp(timestamp) + duration("1h"), "d": duration("90s")}`, `{}`, `{"1":true,"false":"aGk=","t":"2027-01-02T11:00:00Z","d":"90s"}`},
	{`data.trim().upperAscii().replace("A", "<\"").split(" ").reverse().join("\n")`, `" ab c "`, `"C\n<\"B"`},
	{`[data.substring(1, 3), data.charAt(0), data.indexOf("l"), data.lastIndexOf("l"), data.reverse(), strings.quote(data)]`, `"héllo"`, `["él","h",2,3,"olléh","\"héllo\""]`},
	{`[data.sort(), data.distinct(), data.slice(1, 3), data.first(), data.last(), lists.range(2)]`, `[3,1.0,2.5,1]`, `[[1.0,1,2.5,3],[3,1.0,2.5],[1.0,2.5],3,1,[0,1]]`},
	{`data.sortBy(i, -i.n).map(i, i.n > 1, i.s)`, `[{"n":1,"s":"a"},{"n":2.5,"s":"b"},{"n":2,"s":"c"}]`, `["b","c"]`},
	{`[data.flatten(), data.flatten(2)]`, `[[1.0,[2]],3]`, `[[1.0,[2],3],[1.0,2,3]]`},
	{`[data.hasAll([1]), data.hasAny([5]), data.hasOnly([1, 2, 3]), data.hasExactly([2, 1])]`, `[1.0,2]`, `[true,false,true,true]`},
	{`data.?a.optMap(a, a + 1).orValue(0)`, `{"a":1.5}`, `2.5`},
	{`{"a": data.a}`, `{}`, "error: no such key: a"},
	{`data.sort()`, `[1,"a"]`, "error: sort does not take"},
	{`double("NaN")`, `{}`, "error: not finite"},
	{`[type(1)]`, `{}`, "error: holds a type"},
	{`{1: 1, "1": 2}`, `{}`, "error: twice"},
	{"{\n  \"a\": dta.a}", `{}`, "error: transform: line 2, column 8"},
}

func transform(source, data string) (string, error) {
	t, err := CompileTransform(source)
	if t == nil {
		return "", err
	}
	body, err := t.JSON(context.Background(), eventWith(data))
	return string(body), err
}

func TestTransforms(t *testing.T) {
	for _, c := range transformCases {
		got, err := transform(c.transform, c.data)
		if part, fails := strings.CutPrefix(c.want, "error: "); fails != (err != nil) || fails && !strings.Contains(err.Error(), part) || !fails && got != c.want {
			t.Errorf("%s on %s: got %s, %v, want %s", c.transform, c.data, got, err, c.want)
		}
	}
}

func TestTextIsAStringAsItIsAndAnythingElseAsJSON(t *testing.T) {
	for source, want := range map[string]string{`data.s`: `"a"`, `data.?s`: `"a"`, `[data.s]`: `["\"a\""]`, `data.n`: `1.0`} {
		compiled, err := CompileTransform(source)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := compiled.Text(t.Context(), eventWith(`{"s":"\"a\"","n":1.0}`)); got != want {
			t.Errorf("%s: got %s, %v, want %s", source, got, err, want)
		}
	}
}

func FuzzTransform(f *testing.F) {
	for _, c := range transformCases {
		f.Add(c.transform, c.data)
	}
	f.Fuzz(func(t *testing.T, source, data string) {
		body, err := transform(source, data)
		if err != nil && strings.HasPrefix(err.Error(), "internal error") || body != "" && !jsontext.Value(body).IsValid(input.Payload) {
			t.Fatalf("got %s, %v", body, err)
		}
		if again, _ := transform(source, data); again != body {
			t.Fatalf("got %s, then %s", body, again)
		}
	})
}
