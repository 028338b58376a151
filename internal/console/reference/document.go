package reference

import (
	"path"

	"go.yaml.in/yaml/v4"
)

// document is the part of OpenAPI that the reference shows.
type document struct {
	Info       struct{ Description string }
	Tags       []struct{ Name, Description string }
	Paths      ordered[pathItem]
	Webhooks   ordered[pathItem]
	Components struct {
		Parameters map[string]parameter
		Responses  map[string]message
		Schemas    ordered[schema]
	}
}

type pathItem struct {
	Parameters                    []parameter
	Post, Get, Put, Patch, Delete *operation
}

type operation struct {
	ID                   string `yaml:"operationId"`
	Tags                 []string
	Summary, Description string
	Security             *[]struct{} // empty where no key is needed
	Parameters           []parameter
	Body                 *message `yaml:"requestBody"`
	Responses            ordered[message]
}

// ref points at a component.
type ref string

func (r ref) name() string { return path.Base(string(r)) }

type parameter struct {
	Ref                   ref `yaml:"$ref"`
	Name, In, Description string
	Required              bool
	Schema                schema
}

// message is a request's body or a response.
type message struct {
	Ref         ref `yaml:"$ref"`
	Description string
	Content     ordered[struct {
		Schema  schema
		Example yaml.Node
	}]
}

type schema struct {
	Ref         ref `yaml:"$ref"`
	Type        yaml.Node
	Format      string
	Description string
	Enum        []string
	Required    []string
	Items       *schema
	Properties  ordered[schema]
	AllOf       []schema `yaml:"allOf"`
	OneOf       []schema `yaml:"oneOf"`
}

// ordered is a mapping in the order in which it was written.
type ordered[T any] []entry[T]

type entry[T any] struct {
	name  string
	value T
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (o *ordered[T]) UnmarshalYAML(node *yaml.Node) error {
	for pair := node.Content; len(pair) >= 2; pair = pair[2:] {
		e := entry[T]{name: pair[0].Value}
		if err := pair[1].Decode(&e.value); err != nil {
			return err
		}
		*o = append(*o, e)
	}
	return nil
}

func (o ordered[T]) get(name string) (value T) {
	for _, e := range o {
		if e.name == name {
			return e.value
		}
	}
	return value
}
