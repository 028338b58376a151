package store

import "slices"

// Status is the state of a delivery.
type Status string

// The statuses.
const (
	StatusPending   Status = "pending"
	StatusSucceeded Status = "succeeded"
	StatusFailed    Status = "failed"
	StatusCanceled  Status = "canceled"
)

// Statuses lists every status.
var Statuses = []Status{StatusPending, StatusSucceeded, StatusFailed, StatusCanceled}

// Spot is where in its lane a pending delivery is.
type Spot string

// The spots; lanes.lua describes them.
const (
	InBacklog Spot = "backlog"
	InRetries Spot = "retries"
	InLine    Spot = "lines"
	InFlight  Spot = "leases"
)

// Delivery is one event for one lane.
type Delivery struct {
	Lane         int
	Subscription string
	Status       Status
	Spot         Spot   // if pending
	Due          Millis // if in the backlog or the retries

	journal string
}

// Journal returns what has happened to the delivery.
func (d *Delivery) Journal() (Journal, error) { return parseJournal(d.journal) }

// Record is an event with its deliveries: what moves between Redis, the archive
// and a backup.
type Record struct {
	Event      *Event
	Deliveries []Delivery
	Finished   Millis // when its last delivery ended; set only on the way out of Redis
	Archived   bool   // it was read from the archive

	lanes []int // the event's, and those that replays added
}

// Delivery returns the record's delivery for a lane, or nil.
func (r *Record) Delivery(lane int) *Delivery {
	if i := slices.IndexFunc(r.Deliveries, func(d Delivery) bool { return d.Lane == lane }); i >= 0 {
		return &r.Deliveries[i]
	}
	return nil
}

// Erase makes the record what it is once its event is erased.
func (r *Record) Erase() {
	r.Event = r.Event.WithoutData()
	for i := range r.Deliveries {
		r.Deliveries[i].journal = withoutResponses(r.Deliveries[i].journal)
	}
}

// Parts says how much of each record to load, beyond the event's header.
type Parts struct {
	Data       bool
	Deliveries bool
	NoJournals bool  // the deliveries' journals, which can be long, may be left out
	Lanes      []int // if not nil, deliveries of other lanes may be left out
}

// Whole loads everything.
var Whole = Parts{Data: true, Deliveries: true}

// Pack returns the record without its tenant and position: its description,
// and its compressed data, which is empty for an erased event.
func (r *Record) Pack() (description, data []byte) {
	out := make(encoder, 0, 128)
	out.text(string(r.Event.header()))
	out.number(int64(r.Finished))
	out.number(int64(len(r.Deliveries)))
	for _, d := range r.Deliveries {
		out.number(int64(d.Lane))
		out.text(d.Subscription)
		out.number(int64(slices.Index(Statuses, d.Status)))
		out.text(d.journal)
		if d.Status == StatusPending {
			out.text(string(d.Spot))
			out.number(int64(d.Due))
		}
	}
	return out, r.Event.packed
}

// Unpack is the inverse of Pack. data may be nil if it is not needed.
func Unpack(tenant string, position Position, description, data []byte) (*Record, error) {
	in := decoder{rest: string(description)}
	event, err := parseHeader(tenant, position, in.text())
	if err != nil {
		return nil, err
	}
	event.packed = data
	r := &Record{Event: event, Finished: Millis(in.number())}
	for range in.count() {
		d := Delivery{Lane: int(in.number()), Subscription: in.text()}
		status := in.number()
		if status < 0 || status >= int64(len(Statuses)) {
			return nil, errCorrupt
		}
		if d.Status, d.journal = Statuses[status], in.text(); d.Status == StatusPending {
			d.Spot, d.Due = Spot(in.text()), Millis(in.number())
		}
		r.Deliveries = append(r.Deliveries, d)
	}
	return r, in.err
}
