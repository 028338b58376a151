package expr

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"cel.dev/cel-go/common/types"
)

// Apart from arithmetic, an expression means what it means to cel-go's own interpreter.
func TestExpressionsAgreeWithCELGo(t *testing.T) {
	const data = `{"s":"héllo","n":2.5,"list":[1.5,2.5],"words":["b","a"],"map":{"a":{"b":null}},"t":"2027-01-02T10:00:00Z"}`
	var native any
	if err := json.Unmarshal([]byte(data), &native); err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{
		`data.s.size()`, `size(b"ab")`, `data.s < "i"`, `b"a" + b"b" == b"ab"`, `false < true`, `data.s.endsWith("lo")`, `matches(data.s, "^h" + ".l")`,
		`data.s == 1`, `data.list == data.map`, `null == data.map.a.b`, `data.n in data.list`, `"a" in data.map`, `1 in data.map`, `data.s in data.s`,
		`{"a": {"b": null}} == data.map`, `dyn({1: "a"})[1u]`, `data.list[data.s]`, `data.list[-1]`, `data.list[0.5]`, `data.s[0]`, `data.s.x`,
		`has(data.map.a.b)`, `has(data.s.x)`, `has(data.x.y)`, `has(data.?x.y)`, `has(data.?map.a)`, `data.x || true`, `data.x && false`, `data.s && true`, `!data.s`, `data.x ? 1 : 2`,
		`data.list.all(a, data.list.exists(b, a < b))`, `data.list.exists_one(a, a > 2)`, `data.list.all(a, data.words.exists(a, a == "a") && a > 1)`, `data.s.all(a, true)`,
		`data.words.map(w, data.words.filter(v, v != w)[0]).join()`, `data.map.exists(k, k == "a")`, `data.list.map(data, .data.s).join()`, `data.list.filter(a, a.x).size()`,
		`data.list[?5].hasValue()`, `data.?x.or(data.?s).value()`, `data.?x.value()`, `optional.none().orValue(1)`, `optional.ofNonZeroValue([]).hasValue()`,
		`data.?s.optFlatMap(s, data.?x).hasValue()`, `data.?s == optional.of("héllo")`, `[data.?x, data.?s].unwrapOpt()[0]`, `data.?s.hasValue("héllo")`, `[].first().hasValue()`,
		`int("12")`, `int(data.n)`, `uint(-1)`, `double("1.5")`, `string(data.n)`, `bool("true")`, `string(bytes(data.s))`, `int(1e30)`, `type(data.n) == double`, `type(type(1)) == type(int)`, `dyn(1)`,
		`timestamp(data.t).getDayOfWeek()`, `timestamp(data.t).getHours("+02:00")`, `int(timestamp(data.t))`, `string(timestamp(data.t) - timestamp(0))`, `duration("1h").getMinutes()`,
		`duration("1h") + timestamp(data.t) > timestamp(data.t) - duration("1s")`, `timestamp(data.s)`, `dyn(duration("1h")) - dyn(timestamp(0))`, `data.s + data.n`, `-data.s`,
		`data.s.split("l", 2)[1]`, `data.s.replace("l", "L", 1)`, `data.s.substring(9)`, `data.list.join()`, `data.n.trim()`, `"%s %.2f %x %e".format([data.map, data.n, 255, 1.5])`,
		`data.words.sort()[0]`, `data.list.slice(1, 3)`, `data.list.flatten(-1)`, `data.words.sortBy(w, w).reverse()[0]`,
		`google.protobuf.Int64Value{value: 1}`, `google.protobuf.Struct{fields: {"a": 1.0}}.a`, `google.protobuf.NullValue.NULL_VALUE`,
	} {
		tree, issues := transforms().env.Compile(source)
		if issues.Err() != nil {
			t.Errorf("%s: %v", source, issues.Err())
			continue
		}
		program, err := transforms().env.Program(tree)
		if err != nil {
			t.Fatal(err)
		}
		want := "an error"
		if value, _, err := program.Eval(map[string]any{"data": native}); err == nil {
			want = fmt.Sprint(value.ConvertToType(types.StringType))
		}
		compiled, err := CompileTransform(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		got, err := compiled.Text(t.Context(), eventWith(data))
		if err != nil && !strings.HasPrefix(err.Error(), "internal error") {
			got = "an error"
		}
		if got != want {
			t.Errorf("%s: got %s, %v, want %s", source, got, err, want)
		}
	}
}
