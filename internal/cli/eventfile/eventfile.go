// Package eventfile reads events from a file of any size, in constant memory. The file is one
// JSON array, or JSON values in a row, in UTF-8 or in UTF-16 with a byte order mark.
package eventfile

import (
	"bytes"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"
	"unicode/utf8"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/input"
)

// Entry is an event and its place in the file.
type Entry struct {
	client.Event
	Line int // on which it starts
}

// Fault is what is wrong with the event that starts on a line.
type Fault struct {
	Line int
	Err  error
}

func (f *Fault) Error() string { return fmt.Sprintf("line %d: %v", f.Line, f.Err) }

func (f *Fault) Unwrap() error { return f.Err }

// Read yields a file's events, with their data byte for byte, and ends after a *Fault. Each value
// is an event, or if eventType is given, the data of an event of that type.
func Read(file io.Reader, eventType string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for values := newValues(file); ; {
			var event client.Event
			value, err := values.next()
			if errors.Is(err, io.EOF) {
				return
			}
			if err == nil {
				event, err = eventOf(value, eventType)
			}
			if err != nil {
				yield(Entry{}, &Fault{values.line, err})
				return
			}
			if !yield(Entry{event, values.line}, nil) {
				return
			}
		}
	}
}

const dataHint = "if each value is an event's data, give --type"

func eventOf(value jsontext.Value, eventType string) (client.Event, error) {
	switch {
	case !utf8.Valid(value):
		return client.Event{}, errors.New("not UTF-8; save the file as UTF-8")
	case eventType != "":
		return client.Event{Type: eventType, Data: bytes.Clone(value)}, nil
	case value.Kind() != '{':
		return client.Event{}, errors.New("not an event, which is an object with type and data; " + dataHint)
	}

	var draft delivery.Draft
	err := input.Decode(value, &draft, input.Payload)
	if err == nil && draft.Data == nil {
		err = errors.New("data: is required")
	}
	if err != nil && draft.Data == nil && draft.Type == "" {
		err = fmt.Errorf("%w; %s", err, dataHint)
	}
	event := client.Event{
		Type: draft.Type, Data: []byte(draft.Data), OrderingKey: draft.OrderingKey, Tags: draft.Tags,
		Timestamp: timeOf(draft.Timestamp), DeliverAt: timeOf(draft.DeliverAt),
	}
	if err == nil && draft.ID != nil { // an empty one would pass for none
		event.ID, err = string(*draft.ID), input.ID.Check("id", string(*draft.ID))
	}
	return event, err
}

func timeOf(given *input.Time) time.Time {
	if given == nil {
		return time.Time{}
	}
	return given.Time
}
