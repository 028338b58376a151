package reference

import (
	"encoding/json/jsontext"

	"go.yaml.in/yaml/v4"
)

// appendJSON writes an example with its members in their order.
func appendJSON(out []byte, node *yaml.Node) []byte {
	switch node.ShortTag() {
	case "!!map":
		return append(appendMembers(append(out, '{'), node.Content, ",:"), '}')
	case "!!seq":
		return append(appendMembers(append(out, '['), node.Content, ",,"), ']')
	case "!!int", "!!float", "!!bool", "!!null":
		return append(out, node.Value...)
	default:
		out, _ = jsontext.AppendQuote(out, node.Value) // YAML is valid UTF-8
		return out
	}
}

// separators are those before an even and before an odd member.
func appendMembers(out []byte, members []*yaml.Node, separators string) []byte {
	for i, member := range members {
		if i > 0 {
			out = append(out, separators[i%2])
		}
		out = appendJSON(out, member)
	}
	return out
}
