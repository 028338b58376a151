package input

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"github.com/pombo/pombo/internal/problem"
)

// Strings is an object of strings. It refuses a null, which is meant to remove
// one name and would pass for "".
type Strings map[string]string

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *Strings) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	var given map[string]*string
	if err := json.UnmarshalDecode(decoder, &given); err != nil {
		return err
	}
	*s = Strings{}
	for name, value := range given {
		if value == nil {
			return problem.Invalid("%.60q is null; the object is replaced whole, so give just the names to keep, each with a string", name)
		}
		(*s)[name] = *value
	}
	return nil
}
