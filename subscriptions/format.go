package subscriptions

import (
	"cmp"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/input"
)

// Format is the settings that decide where a request goes and what its body is.
// They are kept after a change, so that history can show what was sent.
type Format struct {
	URL       string `json:"url"`
	Body      Body   `json:"body"`
	Transform string `json:"transform"`
	Batch     Batch  `json:"batch,omitzero"`
}

func (f Format) check() error {
	return cmp.Or(
		require(slices.Contains(Bodies, f.Body), "body: must be envelope, raw, cloudevents, slack, teams or discord"),
		require(!f.Body.IsChat() || f.Batch == Batch{}, "batch: cannot go with the body %s, which takes one message at a time", f.Body),
	)
}

// Body is what a subscription gets as a request's body.
type Body string

// The kinds of body.
const (
	Envelope    Body = "envelope"
	Raw         Body = "raw" // the data alone
	CloudEvents Body = "cloudevents"
	Slack       Body = "slack"
	Teams       Body = "teams"
	Discord     Body = "discord"
)

// Bodies lists every kind.
var Bodies = []Body{Envelope, Raw, CloudEvents, Slack, Teams, Discord}

// IsChat reports whether the body is a message for a chat service.
func (b Body) IsChat() bool { return b == Slack || b == Teams || b == Discord }

// Batch says how many events may share a request, and how long the first may wait for the others.
type Batch struct {
	MaxEvents int            `json:"max_events"`
	MaxWait   input.Duration `json:"max_wait"`
}

func checkBatch(field string, b Batch) error {
	return cmp.Or(
		between(1, 1000, "1 to 1000")(field+".max_events", b.MaxEvents),
		require(time.Duration(b.MaxWait) <= time.Minute, "%s.max_wait: may be 60s at most", field),
	)
}
