// Package reference turns pombo's OpenAPI document into what its page shows.
package reference

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Reference is the whole API.
type Reference struct {
	Introduction []string // paragraphs
	Topics       []Topic
	Objects      []Object
}

// Topic is the calls that share a tag.
type Topic struct {
	Name, Description string
	Calls             []Call
}

// Call is one operation. One that pombo makes has no Path.
type Call struct {
	ID, Method, Path     string
	Summary, Description string
	NeedsKey             bool
	Parameters           []Field
	Body                 Message
	Responses            []Message
}

var pathParameter = regexp.MustCompile(`\{\w+\}`)

// ShellPath returns the path with a variable for each parameter. The shell refuses
// to run the command while one is unset, where curl would take {tenant} for "tenant".
func (c Call) ShellPath() string {
	return pathParameter.ReplaceAllStringFunc(c.Path, func(parameter string) string {
		return "${" + strings.ToUpper(strings.Trim(parameter, "{}")) + ":?}"
	})
}

// Message is a request's body, or a response with its Status.
type Message struct {
	Status, Description string
	Type                Type
	Fields              []Field
	Example             []byte // JSON
}

// Object is a schema that has fields.
type Object struct {
	Name   string
	Fields []Field
}

// Field is a parameter, with where it goes, or a member of an object.
type Field struct {
	Name, In, Description string
	Type                  Type
	Required              bool
}

// Type is a schema in words, and the Object that it refers to, if any.
type Type struct{ Words, Object string }

// Parse reads an OpenAPI document in YAML.
func Parse(openAPI []byte) (Reference, error) {
	var d document
	if err := yaml.Unmarshal(openAPI, &d); err != nil {
		return Reference{}, err
	}
	r := Reference{Introduction: strings.Split(d.Info.Description, "\n\n")}
	for _, tag := range d.Tags {
		r.Topics = append(r.Topics, Topic{tag.Name, tag.Description, d.calls(tag.Name)})
	}
	for _, webhook := range d.Webhooks {
		call := d.call("POST", "", webhook.value.Parameters, webhook.value.Post)
		r.Topics = append(r.Topics, Topic{"Webhooks", "What pombo sends to a subscription.", []Call{call}})
	}
	for _, s := range d.Components.Schemas {
		if fields := d.fields(s.value); len(fields) > 0 {
			r.Objects = append(r.Objects, Object{s.name, fields})
		}
	}
	return r, nil
}

func (d *document) calls(tag string) (calls []Call) {
	for _, path := range d.Paths {
		item := path.value
		methods := ordered[*operation]{{"POST", item.Post}, {"GET", item.Get}, {"PUT", item.Put}, {"PATCH", item.Patch}, {"DELETE", item.Delete}}
		for _, method := range methods {
			if op := method.value; op != nil && slices.Contains(op.Tags, tag) {
				calls = append(calls, d.call(method.name, path.name, item.Parameters, op))
			}
		}
	}
	return calls
}

func (d *document) call(method, path string, shared []parameter, op *operation) Call {
	c := Call{ID: op.ID, Method: method, Path: path, Summary: op.Summary, Description: op.Description, NeedsKey: op.Security == nil}
	for _, p := range slices.Concat(shared, op.Parameters) {
		if p.Ref != "" {
			p = d.Components.Parameters[p.Ref.name()]
		}
		c.Parameters = append(c.Parameters, Field{p.Name, p.In, p.Description, d.typeOf(p.Schema), p.Required})
	}
	if op.Body != nil {
		c.Body = d.message("", *op.Body)
	}
	for _, response := range op.Responses {
		c.Responses = append(c.Responses, d.message(response.name, response.value))
	}
	return c
}

func (d *document) message(status string, m message) Message {
	if m.Ref != "" {
		shared := d.Components.Responses[m.Ref.name()]
		m.Content, m.Description = shared.Content, cmp.Or(m.Description, shared.Description)
	}
	shown := Message{Status: status, Description: m.Description}
	for _, content := range m.Content {
		shown.Type, shown.Fields = d.typeOf(content.value.Schema), d.fields(content.value.Schema)
		if !content.value.Example.IsZero() {
			shown.Example = appendJSON(nil, &content.value.Example)
		}
	}
	return shown
}

func (d *document) resolve(s schema) schema {
	if s.Ref == "" {
		return s
	}
	return d.Components.Schemas.get(s.Ref.name())
}

func (d *document) fields(s schema) (fields []Field) {
	s = d.resolve(s)
	for _, part := range s.AllOf {
		for _, field := range d.fields(part) {
			if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == field.Name }); i >= 0 {
				fields[i].Required = fields[i].Required || field.Required
			} else {
				fields = append(fields, field)
			}
		}
	}
	for _, p := range s.Properties {
		fields = append(fields, Field{
			Name: p.name, Description: cmp.Or(p.value.Description, d.resolve(p.value).Description),
			Type: d.typeOf(p.value), Required: slices.Contains(s.Required, p.name),
		})
	}
	return fields
}

func (d *document) typeOf(s schema) Type {
	if s.Ref != "" && len(d.fields(s)) > 0 {
		return Type{s.Ref.name(), s.Ref.name()}
	}
	switch s = d.resolve(s); {
	case s.Items != nil:
		item := d.typeOf(*s.Items)
		return Type{"list of " + item.Words, item.Object}
	case len(s.OneOf) > 0:
		var either Type
		words := make([]string, len(s.OneOf))
		for i, choice := range s.OneOf {
			t := d.typeOf(choice)
			words[i], either.Object = t.Words, cmp.Or(either.Object, t.Object)
		}
		either.Words = strings.Join(words, " | ")
		return either
	case len(s.Enum) > 0:
		return Type{Words: strings.Join(s.Enum, " | ")}
	}
	var kinds []string
	for _, kind := range s.Type.Content {
		kinds = append(kinds, kind.Value)
	}
	return Type{Words: cmp.Or(s.Format, s.Type.Value, strings.Join(kinds, " | "), "any")}
}
