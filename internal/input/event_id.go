package input

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/pombo/pombo/internal/problem"
)

// EventID is the id that a publisher gives an event: a JSON string, or an integer of any
// size, which stands for its digits. ID.Check says whether it is allowed.
type EventID string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (id *EventID) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if decoder.PeekKind() != '0' {
		return json.UnmarshalDecode(decoder, (*string)(id))
	}
	number, err := decoder.ReadValue()
	if bytes.ContainsAny(number, ".eE") { // a float may have lost digits, and two ids would then be one
		return problem.Invalid("%.40s is not a whole number in plain digits; give an integer or a string", number)
	}
	*id = EventID(number)
	return err
}
