package api_test

import (
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/testkit"
)

// docNode is a place in the OpenAPI document. Its value is nil if nothing is there.
type docNode struct {
	*openAPIDocument
	pointer string
	value   any
}

type openAPIDocument struct {
	t        *testing.T
	root     any
	compiler *jsonschema.Compiler
}

// loadOpenAPI returns the document's root, with its schemas made stricter than clients should be:
// a property that they do not name is an error.
func loadOpenAPI(t *testing.T) docNode {
	document := &openAPIDocument{t: t, compiler: jsonschema.NewCompiler()}
	if err := yaml.Unmarshal(api.OpenAPI, &document.root); err != nil {
		t.Fatal(err)
	}
	root := docNode{openAPIDocument: document, value: document.root}
	for node := range root.descendants() {
		target, isPart := node.child("$ref").text(), strings.HasSuffix(path.Dir(node.pointer), "/allOf")
		if strings.HasPrefix(target, "#/components/schemas/") && !isPart {
			node.value.(map[string]any)["unevaluatedProperties"] = false
		}
	}
	document.compiler.AssertFormat()
	if err := document.compiler.AddResource("pombo:///openapi", document.root); err != nil {
		t.Fatal(err)
	}
	return root
}

func (n docNode) child(names ...string) docNode {
	for _, name := range names {
		members, _ := n.value.(map[string]any)
		n.pointer, n.value = n.pointer+"/"+url.PathEscape(strings.ReplaceAll(name, "/", "~1")), members[name]
	}
	return n
}

func (n docNode) children() iter.Seq2[string, docNode] {
	return func(yield func(string, docNode) bool) {
		members, _ := n.value.(map[string]any)
		for name := range members {
			if !yield(name, n.child(name)) {
				return
			}
		}
		items, _ := n.value.([]any)
		for i, item := range items {
			if !yield("", docNode{n.openAPIDocument, n.pointer + "/" + strconv.Itoa(i), item}) {
				return
			}
		}
	}
}

func (n docNode) descendants() iter.Seq[docNode] {
	all := []docNode{n}
	for i := 0; i < len(all); i++ {
		for _, child := range all[i].children() {
			all = append(all, child)
		}
	}
	return slices.Values(all)
}

func (n docNode) text() string {
	text, _ := n.value.(string)
	return text
}

// resolved follows a $ref, if the node is one.
func (n docNode) resolved() docNode {
	if target, ok := strings.CutPrefix(n.child("$ref").text(), "#/"); ok {
		return docNode{openAPIDocument: n.openAPIDocument, value: n.root}.child(strings.Split(target, "/")...)
	}
	return n
}

// wantFits checks a value against the schema that the node is.
func (n docNode) wantFits(what string, value any) {
	n.t.Helper()
	if err := testkit.Must(n.compiler.Compile("pombo:///openapi#" + n.pointer))(n.t).Validate(value); err != nil {
		n.t.Errorf("%s: %v\nin %.600s", what, err, fmt.Sprint(value))
	}
}

// wantContent checks a body against the request or response that the node is.
func (n docNode) wantContent(what string, header http.Header, body string) {
	n.t.Helper()
	mediaType, _, _ := strings.Cut(header.Get("Content-Type"), ";")
	switch schema := n.child("content", mediaType, "schema"); {
	case body == "" && n.child("content").value == nil:
	case schema.value == nil:
		n.t.Errorf("%s: a body of type %q is not in the document", what, mediaType)
	case strings.HasSuffix(mediaType, "json"):
		schema.wantFits(what, testkit.Must(jsonschema.UnmarshalJSON(strings.NewReader(body)))(n.t))
	default:
		schema.wantFits(what, body)
	}
}

// operations returns the calls under the root, by names such as "GET /v1/keys".
func (n docNode) operations() map[string]docNode {
	operations := map[string]docNode{}
	for template, item := range n.child("paths").children() {
		for method, operation := range item.children() {
			if method != "parameters" {
				operations[strings.ToUpper(method)+" "+template] = operation
			}
		}
	}
	return operations
}
