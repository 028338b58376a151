// Package schema checks JSON against a JSON Schema, in bounded time and memory.
//
// The jsonschema library reads a schema in any draft and resolves its references.
// The result is applied here, because the library's validator needs the data as a
// tree of Go values, cannot be stopped, and takes exponential time on some schemas.
package schema

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pombo/pombo/internal/problem"
)

const schemaURL = "pombo:///schema"

// Schema is a compiled JSON Schema. It is safe for concurrent use. A nil Schema allows anything.
type Schema struct {
	root      *jsonschema.Schema
	resources []*jsonschema.Schema // the subschemas that have an $id
	anchors   []*jsonschema.Schema // those that have a $dynamicAnchor
	choices   sync.Map             // from a const or an enum to its *choices
}

// noLoader keeps a $ref from reading a file or the network.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

func newCompiler() *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noLoader{})
	compiler.UseRegexpEngine(compilePattern)
	return compiler
}

// Compile reads a schema. Its errors call that "schema". It returns nil for a nil source.
func Compile(ctx context.Context, source []byte) (*Schema, error) {
	if source == nil {
		return nil, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, problem.Invalid("schema: %v", err)
	}
	walk(document, "", func(value any, _ string) {
		if number, ok := value.(json.Number); ok && isHuge(string(number)) {
			err = problem.Invalid("schema: has %v", errHugeNumber)
		}
	})
	if err != nil {
		return nil, err
	}
	compiler := newCompiler()
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return nil, err
	}
	s := &Schema{}
	if s.root, err = compiler.Compile(schemaURL); err != nil {
		return nil, explain(ctx, source, err)
	}
	s.findAnchors(compiler, document)
	return s, nil
}

// explain says why a schema did not compile.
func explain(ctx context.Context, source []byte, err error) error {
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return problem.Invalid("schema: refers to %.200q; a $ref may only point inside the schema, so copy that into $defs", strings.TrimPrefix(outside.URL, "pombo:///"))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		// Checking it again, against its draft's own schema, gives the words that data's misfits have.
		if fault, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			compiler := newCompiler()
			compiler.AssertFormat()
			if draft, err := compiler.Compile(fault.SchemaURL); err == nil {
				if err := (&Schema{root: draft}).Check(ctx, "", "schema", source); err != nil {
					return err
				}
			}
		}
	}
	return problem.Invalid("schema: %.300s", strings.Join(strings.Fields(strings.ReplaceAll(err.Error(), schemaURL, "")), " "))
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// walk visits every value in a document, with its JSON Pointer as a URL's fragment spells it.
func walk(value any, pointer string, visit func(value any, pointer string)) {
	visit(value, pointer)
	switch value := value.(type) {
	case []any:
		for i, item := range value {
			walk(item, pointer+"/"+strconv.Itoa(i), visit)
		}
	case map[string]any:
		for name, member := range value {
			walk(member, pointer+"/"+url.PathEscape(pointerEscapes.Replace(name)), visit)
		}
	}
}
