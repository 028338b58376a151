package receiverkit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// maxNameBytes keeps an event's key within what PostgreSQL can index.
const maxNameBytes = 256

// ErrMalformed marks an authentic event that no retry can mend. A Handler may wrap it to answer 400.
var ErrMalformed = errors.New("malformed event")

// Event is a webhook that has been verified. Tenant, ID and Type are printable text of at most
// 256 bytes, so they are safe in a log line or a terminal.
type Event struct {
	Source string          // the Verifier's name, such as "pombo" or "stripe"
	Tenant string          // whose event it is, if the sender says
	ID     string          // unique for its source and tenant
	Type   string          // such as "invoice.paid", if the sender says
	Time   time.Time       // when it happened, if the sender says
	Data   json.RawMessage // the payload without its envelope; nil if the body is not JSON
	Body   []byte          // the request's body, or the event's part of a batch, byte for byte
	Header http.Header     // the request's headers, most of which are not signed
	Test   bool            // pombo sent it as a test, so its data is only a sample

	// UnreadTime is what the sender gave as the time if it could not be read, as when it has no
	// zone. Time is then zero, which must not be taken to mean that the event has no time.
	UnreadTime string
}

// Handler does an event's work. An error or a panic means that the event is tried again.
type Handler func(ctx context.Context, event Event) error

// Key is what duplicates have in common: "<source>/<tenant>/<id>", each part escaped.
func (e Event) Key() string {
	return url.PathEscape(e.Source) + "/" + url.PathEscape(e.Tenant) + "/" + url.PathEscape(e.ID)
}

func (e Event) validate() error {
	if e.ID == "" {
		return fmt.Errorf("%w: it has no id", ErrMalformed)
	}
	if !isName(e.ID) || !isName(e.Tenant) || !isName(e.Type) {
		return fmt.Errorf("%w: its id, tenant and type must be printable text of at most %d bytes", ErrMalformed, maxNameBytes)
	}
	return nil
}

func isName(text string) bool {
	unprintable := func(r rune) bool { return !unicode.IsPrint(r) }
	return len(text) <= maxNameBytes && utf8.ValidString(text) && !strings.ContainsFunc(text, unprintable)
}
