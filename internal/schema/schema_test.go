package schema

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pombo/pombo/internal/problem"
)

var schemaCases = []struct{ schema, data, want string }{
	{`true`, `null`, ""},
	{`false`, `null`, "data: does not fit"},
	{`{"maximum":9007199254740992}`, `9007199254740993`, "data: does not fit"},
	{`{"multipleOf":0.01}`, `19.99`, ""},
	{`{"required":["a"]}`, `{}`, "missing property 'a'"},
	{`{"additionalProperties":{"items":{"type":"string"}}}`, `{"a":["b",1]}`, "data.a[1]: does not fit"},
	{`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"type":"null"}]}`, `[1]`, "data[0]: does not fit"},
	{`{"items":{"$ref":"#"},"type":"array"}`, `[[[1]]]`, "data[0][0][0]: does not fit"},
	{`{"anyOf":[{"type":"null"},{"properties":{"n":{"type":"integer"}}}]}`, `{"n":"x"}`, "data.n: does not fit the schema: got string, want integer"},
	{`{"oneOf":[{"type":"string"},{"type":"integer"}]}`, `true`, "(data: got boolean, want string; data: got boolean, want integer)"},
	{`{"oneOf":[{"properties":{"kind":{"const":"card"}}},{"required":["iban"]}]}`, `{"kind":"bank"}`, "; data: missing property 'iban')"},
	{`{"oneOf":[true,true]}`, `1`, "subschemas 0, 1 matched"},
	{`{"contains":{"const":5}}`, `[1,2]`, "data: does not fit the schema: no items match"},
	{`{"propertyNames":{"maxLength":2}}`, `{"long":1}`, "'long'"},
	{`{"type":"obj"}`, `1`, "schema.type: does not fit the schema: value must be one of"},
	{`{"$ref":"#"}`, `1`, "does not fit"},
	{`{"$ref":"#/$defs/missing"}`, `1`, "schema: "},
	{`{"$ref":"other.json"}`, `1`, `refers to "other.json"`},
	{`{"pattern":"(?=a"}`, `1`, "schema.pattern: "},
	{`{"pattern":"\\h+"}`, `1`, "hex digit in Ruby"},
	{`{"minLength":-1}`, `1`, "schema.minLength: does not fit the schema: must be at least 0, but is -1"},
	{`{"format":"email"}`, `"none"`, ""},
	{`{"$schema":"http://json-schema.org/draft-07/schema#","format":"email"}`, `"none"`, "not valid email"},
	{`{"minimum":1}`, `1e999999999`, "exponent"},
	{`7`, `1`, "schema: "},

	{`{"maximum":1000000}`, `1000001`, "must be at most 1000000, but is 1000001"},
	{`{"minimum":1e-7}`, `-25e5`, "must be at least 0.0000001, but is -2500000"},
	{`{"exclusiveMinimum":0}`, `0`, "must be more than 0, but is 0"},
	{`{"exclusiveMaximum":1e21}`, `1e21`, "must be less than 1000000000000000000000"},
	{`{"$schema":"http://json-schema.org/draft-04/schema#","maximum":1,"exclusiveMaximum":true}`, `1`, "must be less than 1"},
	{`{"multipleOf":0.01}`, `19.999`, "must be a multiple of 0.01, but is 19.999"},
	{`{"minLength":2000}`, `"é"`, "must have at least 2000 characters, but has 1"},
	{`{"maxLength":1}`, `"ab"`, "may have at most 1 character, but has 2"},
	{`{"minItems":1}`, `[]`, "must have at least 1 item, but has 0"},
	{`{"prefixItems":[true],"items":false}`, `[1,2]`, "may have at most 1 item, but has 2"},
	{`{"minProperties":2}`, `{"a":1,"a":2}`, "must have at least 2 properties, but has 1"},
	{`{"contains":{"const":5},"maxContains":1}`, `[5,5.0]`, "may have at most 1 matching item, but has 2"},
	{`{"uniqueItems":true}`, `[0,{"a":1,"b":[]},{"b":[],"a":10e-1}]`, "those at 1 and 2 are equal"},
	{`{"uniqueItems":true}`, `[1,"1",[1],true,10,0.1,-1,{"1":1}]`, ""},
	{`{"enum":[1000000,"a<",{"b":null}]}`, `2`, `value must be one of 1000000, "a<", {"b":null}`},
	{`{"enum":[1000000,"a"]}`, `1e6`, ""},
	{`{"required":["a","b"]}`, `{}`, "missing properties 'a', 'b'"},
	{`{"dependentRequired":{"a":["b"]}}`, `{"a":1}`, "missing property 'b', which must come with 'a'"},
	{`{"dependentSchemas":{"a":{"required":["b"]}}}`, `{"a":1}`, "missing property 'b'"},
	{`{"patternProperties":{"^x-":true},"additionalProperties":false}`, `{"x-a":1,"b":1}`, "the property 'b' is not allowed"},
	{`{"not":{"type":"null"}}`, `null`, "must not fit"},
	{`{"if":{"const":1},"then":true,"else":{"type":"string"}}`, `2`, "got number, want string"},
	{`{"anyOf":[{"properties":{"a":true}},{"properties":{"b":true}}],"unevaluatedProperties":false}`, `{"a":1,"b":1,"c":1}`, "data.c: does not fit the schema: no value is allowed here"},
	{`{"allOf":[{"prefixItems":[true]}],"contains":{"const":2},"unevaluatedItems":false}`, `[1,2,3]`, "data[2]: "},
	{`{"$ref":"list","$defs":{"item":{"$dynamicAnchor":"item","type":"string"},
		"list":{"$id":"list","items":{"$dynamicRef":"#item"},"$defs":{"any":{"$dynamicAnchor":"item"}}}}}`, `["a",1]`, "data[1]: "},
}

func validate(source, data string) error {
	compiled, err := Compile(context.Background(), []byte(source))
	if err != nil {
		return err
	}
	return compiled.Check(context.Background(), "acme", "data", []byte(data))
}

func TestSchemas(t *testing.T) {
	for _, c := range schemaCases {
		if err := validate(c.schema, c.data); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %s: got %v, want %q", c.schema, c.data, err, c.want)
		}
	}
}

func TestPatternsAsGeneratorsPrintThem(t *testing.T) {
	for _, c := range []struct{ pattern, fits, misfits string }{
		{`^(?!-)[0-9.]+$`, "1.5", "-1"},
		{`^(?!-)\d+$`, "15", "15\n"},
		{`^(?!^[-+.]*$)[+-]?0*(?:\d{0,3}|(?=[\d.]{1,6}0*$)\d{0,3}\.\d{0,2}0*$)$`, "123.45", "1234.5"},
		{`^(?!\.)(?!.*\.\.)([A-Za-z0-9_'+\-\.]*)[A-Za-z0-9_+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$`, "a.b@example.com", "a..b@example.com"},
		{`^(\p{Extended_Pictographic}|\p{Emoji_Component})+$`, "😀", "a"},
		{`^[\u0041-\u005A]\u{1F600}\uD83D\uDE00\U0001F600$`, "A😀😀😀", "a😀😀😀"},
		{`^a[^]b\/$`, "a\nb/", "ab/"},
		{`^\p{Script=Greek}+$`, "αβ", "ab"},
		{`^(?<quote>['"]).*\k<quote>$`, `'a'`, `'a"`},
		{`(?<![a-z])\d(?<=[1-3])`, " 2", "a2"},
		{`^(?P<c>[a-z])(?P=c)\Z`, "aa", "aa\n"},
		{`(?u)\A[a-z]{,2}\Z`, "ab", "abc"},
		{`(?x) ^ [a-z]+ $  # letters`, "ab", "a b"},
		{`^\p{Alpha}[\p{Digit}_]++\Q.*\E$`, "a1_.*", "a1_xx"},
		{`^\p{IsLatin}\p{javaUpperCase}(?>a+)\R$`, "éAa\r\n", "éaa\n"},
		{`(?-mix:\A[[:alpha:]]+\z)`, "ab", "ab1"},
		{`(?mi-x:\Aa.b\z)`, "A\nB", "ab"},
		{`^[\w-.]{1,2000}$`, "a-b.c", "a b"},
	} {
		source := `{"pattern":` + values{c.pattern}.String() + `}`
		if err := validate(source, values{c.fits}.String()); err != nil {
			t.Errorf("%s on %q: %v", c.pattern, c.fits, err)
		}
		if err := validate(source, values{c.misfits}.String()); err == nil || !strings.Contains(err.Error(), "does not match the pattern "+c.pattern) {
			t.Errorf("%s on %q: got %v", c.pattern, c.misfits, err)
		}
	}
}

func TestCostlySchemasEndInAnAnswer(t *testing.T) {
	const recursive = `{"anyOf":[{"type":"array","items":{"$ref":"#"},"contains":{"const":0}},{"type":"array","items":{"$ref":"#"}},{"type":"null"}]}`
	nested := func(leaf string) string { return strings.Repeat("[", 120) + leaf + strings.Repeat("]", 120) }
	doubling := `{"$ref":"#/$defs/0","$defs":{`
	for i := range 60 {
		doubling += fmt.Sprintf(`"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	doubling += `"60":{"type":"null"}}}`
	var numbers []string
	for i := range 150_000 {
		numbers = append(numbers, strconv.Itoa(i))
	}
	for name, c := range map[string]struct{ schema, data, want string }{
		"recursive, fitting": {recursive, nested("null"), ""},
		"recursive, not":     {recursive, nested("1"), "does not fit"},
		"doubling":           {doubling, "null", ""},
		"dynamic":            {`{"$dynamicAnchor":"a",` + strings.ReplaceAll(recursive[1:], `"$ref":"#"`, `"$dynamicRef":"#a"`), nested("1"), "more work than its budget"},
		"backtracking":       {`{"pattern":"^(?!b)(a|aa)+\\1$"}`, `"` + strings.Repeat("a", 80) + `!"`, "backtracks too much"},
		"many objects":       {`{"items":{"anyOf":[{"type":"null"},{"$ref":"#/$defs/o"}]},"$defs":{"o":{"type":"object","additionalProperties":false}}}`, "[" + strings.Repeat("{},", 350_000) + "{}]", ""},
		"many numbers":       {`{"uniqueItems":true,"items":{"type":"integer","minimum":0}}`, "[" + strings.Join(numbers, ",") + "]", ""},
	} {
		if err := validate(c.schema, c.data); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestACheckEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	compiled, err := Compile(ctx, []byte(`{"items":true}`))
	if err != nil {
		t.Fatal(err)
	}
	cancel()
	if err := compiled.Check(ctx, "acme", "data", []byte("[1]")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzACheckAgreesWithTheLibrary(f *testing.F) {
	for _, c := range schemaCases {
		f.Add(c.schema, c.data)
	}
	f.Fuzz(func(t *testing.T, source, data string) {
		err := validate(source, data)
		if err != nil && !problem.Is(err, http.StatusUnprocessableEntity) {
			t.Fatal(err)
		}
		if err != nil && !strings.Contains(err.Error(), "does not fit") {
			return
		}
		document, _ := jsonschema.UnmarshalJSON(strings.NewReader(source))
		value, invalid := jsonschema.UnmarshalJSON(strings.NewReader(data))
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(noLoader{})
		if invalid != nil || hugeExponent.MatchString(data) || compiler.AddResource(schemaURL, document) != nil {
			return
		}
		if theirs, invalid := compiler.Compile(schemaURL); invalid == nil && (theirs.Validate(value) == nil) != (err == nil) {
			t.Fatalf("got %v, but the library got %v", err, theirs.Validate(value))
		}
	})
}

var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)

func BenchmarkCheck(b *testing.B) {
	compiled, err := Compile(b.Context(), []byte(`{"type":"object","required":["lines"],"properties":{"lines":{"items":{"required":["sku"],
		"properties":{"sku":{"pattern":"^[0-9a-f]+$"},"name":{"maxLength":100},"cents":{"type":"integer","minimum":0}}}}}}`))
	if err != nil {
		b.Fatal(err)
	}
	const line = `{"sku":"0123456789abcdef","name":"item 1234","quantity":3,"cents":123456}`
	data := []byte(`{"lines":[` + strings.Repeat(line+",", 12) + line + `]}`)
	for b.Loop() {
		if err := compiled.Check(b.Context(), "acme", "data", data); err != nil {
			b.Fatal(err)
		}
	}
}
