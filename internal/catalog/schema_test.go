package catalog

import (
	"net/http"
	"strings"
	"testing"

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
	{`{"pattern":"(?=a)"}`, `1`, "schema.pattern: "},
	{`{"format":"email"}`, `"none"`, ""},
	{`{"$schema":"http://json-schema.org/draft-07/schema#","format":"email"}`, `"none"`, "not valid email"},
	{`{"minimum":1}`, `1e999999999`, "exponent"},
	{`7`, `1`, "schema: "},
}

func validate(source, data string) error {
	compiled, err := compile([]byte(source))
	if err != nil {
		return err
	}
	return compiled.check("data", []byte(data))
}

func TestSchemas(t *testing.T) {
	for _, c := range schemaCases {
		if err := validate(c.schema, c.data); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s on %s: got %v, want %q", c.schema, c.data, err, c.want)
		}
	}
}

func FuzzASchemaBlamesItsInput(f *testing.F) {
	for _, c := range schemaCases {
		f.Add(c.schema, c.data)
	}
	f.Fuzz(func(t *testing.T, source, data string) {
		if err := validate(source, data); err != nil && !problem.Is(err, http.StatusUnprocessableEntity) {
			t.Fatal(err)
		}
	})
}
