package catalog

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pombo/pombo/internal/problem"
)

const schemaURL = "pombo:///schema"

// A nil schema allows anything.
type schema struct{ compiled *jsonschema.Schema }

// noLoader keeps a $ref from reading a file or the network.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

func compile(source []byte) (*schema, error) {
	if source == nil {
		return nil, nil
	}
	document, err := parse("schema", source)
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(schemaURL)
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, problem.Invalid("schema: refers to %.200q; a $ref may only point inside the schema, so copy that into $defs", strings.TrimPrefix(outside.URL, "pombo:///"))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, explain("schema", invalid.Err)
	}
	if err != nil {
		return nil, problem.Invalid("schema: %.300s", strings.ReplaceAll(err.Error(), schemaURL, ""))
	}
	return &schema{compiled}, nil
}

func parse(field string, text []byte) (any, error) {
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, problem.Invalid("%s: %v", field, err)
	}
	if hasHugeNumber(value) {
		return nil, problem.Invalid("%s: has a number with over 999 digits or an exponent over 999, which a schema cannot check", field)
	}
	return value, nil
}

// The validator works in exact fractions, where 1e999999 takes a long time.
func hasHugeNumber(value any) bool {
	switch value := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		return len(value) > 999 || len(strings.TrimLeft(exponent, "+-0")) > 3
	case []any:
		return slices.ContainsFunc(value, hasHugeNumber)
	case map[string]any:
		for _, member := range value {
			if hasHugeNumber(member) {
				return true
			}
		}
	}
	return false
}

func (s *schema) check(field string, data []byte) error {
	if s == nil {
		return nil
	}
	value, err := parse(field, data)
	if err != nil {
		return err
	}
	return explain(field, s.compiled.Validate(value))
}
