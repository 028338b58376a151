package subscriptions

import (
	"bytes"
	"fmt"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/interpreter"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pombo/pombo/internal/input"
)

// Candidate is an event as filters see it. Its data is parsed once, and only
// if a filter reads it. It is not safe for concurrent use.
type Candidate struct {
	Type string
	Data []byte

	parsed ref.Val
}

type activation struct{ event *Candidate }

func (activation) Parent() interpreter.Activation { return nil }

func (a activation) ResolveName(name string) (any, bool) {
	if name == typeVariable {
		return types.String(a.event.Type), true
	}
	if a.event.parsed == nil {
		a.event.parsed = readValue(jsontext.NewDecoder(bytes.NewBuffer(a.event.Data), input.Payload))
	}
	return a.event.parsed, name == "data"
}

// readValue reads whole numbers as integers, so that big ones compare exactly.
func readValue(decoder *jsontext.Decoder) ref.Val {
	token, err := decoder.ReadToken()
	if err != nil {
		return types.WrapErr(fmt.Errorf("data: %w", err))
	}
	switch token.Kind() {
	case '"':
		return types.String(token.String())
	case '0':
		return readNumber(token.String())
	case 't', 'f':
		return types.Bool(token.Bool())
	case '[':
		var items []ref.Val
		for hasMore(decoder) {
			items = append(items, readValue(decoder))
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case '{':
		members := map[ref.Val]ref.Val{}
		for hasMore(decoder) {
			name := readValue(decoder)
			members[name] = readValue(decoder)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, members)
	default:
		return types.NullValue
	}
}

// hasMore reads past the end of an array or object when it has no more.
func hasMore(decoder *jsontext.Decoder) bool {
	switch decoder.PeekKind() {
	case ']', '}', 0:
		_, _ = decoder.ReadToken() // published data is well-formed
		return false
	default:
		return true
	}
}

func readNumber(text string) ref.Val {
	if signed, err := strconv.ParseInt(text, 10, 64); err == nil {
		return types.Int(signed)
	}
	if unsigned, err := strconv.ParseUint(text, 10, 64); err == nil {
		return types.Uint(unsigned)
	}
	fraction, _ := strconv.ParseFloat(text, 64) // out of range gives an infinity
	return types.Double(fraction)
}
