// Package format1 reads the stores and exports of format 1, which kept the truth in
// Redis and older history in an SQL archive, and copies them into today's store.
// Only start-up and import call it.
//
// It keeps format 1's own words. A lane is a subscription with its queues, a
// journal is a delivery's attempts, and a job is a replay or an erasure.
package format1

import (
	"encoding/binary"
	"time"

	"github.com/pombo/pombo/internal/webhook"
)

// millis is a time in milliseconds since 1970, or zero for none.
type millis int64

func (m millis) time() webhook.Time { return webhook.Time(m) * 1000 }

// A record is an event with its deliveries.
type record struct {
	event      *webhook.Event
	lanes      []int // those that wanted the event when it was accepted
	deliveries []delivery
	finished   millis // when its last delivery ended, if that is known
}

type delivery struct {
	lane         int
	subscription string
	status       webhook.Status
	journal      string
	queue        string // which of its lane's queues a pending one is in
	due          millis // in that queue
}

// The queues in which a delivery waits for a time. The others held those in flight, and those behind an ordering key.
const (
	backlog = "backlog"
	retries = "retries"
)

// A decoder reads varints and length-prefixed strings. Once its input has run out it returns zero values.
type decoder struct {
	rest string
	err  error
}

func (d *decoder) take(length int64) (taken string) {
	if length < 0 || length > int64(len(d.rest)) {
		d.rest, d.err = "", webhook.ErrDamaged
		return ""
	}
	taken, d.rest = d.rest[:length], d.rest[length:]
	return taken
}

func (d *decoder) number() int64 {
	number, length := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if length <= 0 {
		length = -1
	}
	d.take(int64(length))
	return int64(number)
}

func (d *decoder) text() string { return d.take(d.number()) }

// parseHeader reads all of an event but its data.
func parseHeader(position webhook.Position, header string) (*record, error) {
	in, e := decoder{rest: header}, &webhook.Event{}
	e.Position, e.CallerID = position, in.text()
	var nonce [8]byte
	copy(nonce[1:], in.take(7))
	e.Nonce = int64(binary.BigEndian.Uint64(nonce[:]))
	e.Type, e.Happened, e.OrderingKey, e.Trace = in.text(), in.text(), in.text(), in.text()
	e.DeliverAt, e.Size, e.Deliveries = webhook.Time(in.number()), int(in.number()), int(in.number())
	r := &record{event: e}
	for len(r.lanes) < e.Deliveries && in.err == nil {
		r.lanes = append(r.lanes, int(in.number()))
	}
	return r, in.err
}

var statusByCode = map[int64]webhook.Status{0: webhook.Pending, 1: webhook.Succeeded, 2: webhook.Failed, 3: webhook.Canceled}

// unpack reads a record as the archive and exports hold it.
func unpack(position webhook.Position, description, data []byte) (*record, error) {
	in := decoder{rest: string(description)}
	r, err := parseHeader(position, in.text())
	if err != nil {
		return nil, err
	}
	r.event.Compressed, r.finished = data, millis(in.number())
	for left := in.number(); left > 0 && in.err == nil; left-- {
		d := delivery{lane: int(in.number()), subscription: in.text(), status: statusByCode[in.number()], journal: in.text()}
		switch d.status {
		case "":
			return nil, webhook.ErrDamaged
		case webhook.Pending:
			d.queue, d.due = in.text(), millis(in.number())
		}
		r.deliveries = append(r.deliveries, d)
	}
	return r, in.err
}

// The marks with which a journal says that its delivery ended without an attempt.
var endings = map[string]webhook.Reason{
	"C": webhook.ReasonCanceled, "D": webhook.ReasonSubscriptionDisabled, "X": webhook.ReasonSubscriptionDeleted, "E": webhook.ReasonEventErased,
}

// readJournal gives a delivery its attempts, its round and its reason. It returns when the last attempt began.
func readJournal(journal string, d *webhook.Delivery) (last webhook.Time, err error) {
	for in := (decoder{rest: journal}); in.rest != ""; err = in.err {
		switch mark := in.take(1); mark {
		case "A":
			last = millis(in.number()).time()
			attempt := webhook.Attempt{
				StartedAt: last.UTC(), Duration: time.Duration(in.number()) * time.Millisecond, StatusCode: int(in.number()),
				Error: in.text(), Location: in.text(), ResponseBody: in.text(),
			}
			d.Attempts, d.AttemptCount, d.Round = d.Attempts.Add(attempt), d.AttemptCount+1, d.Round+1
			if verdict := in.text(); d.Reason == "" {
				d.Reason = webhook.Reason(verdict)
			}
		case "R": // a replay started the retry schedule again
			d.Round, d.Reason = 0, ""
		default:
			if d.Reason = endings[mark]; d.Reason == "" {
				return 0, webhook.ErrDamaged
			}
		}
	}
	return last, err
}

// convert returns one of a record's deliveries as format 2 has it.
func (r *record) convert(old delivery, now webhook.Time) (webhook.Delivery, error) {
	d := webhook.NewDelivery(r.event, old.lane)
	lastAttempt, err := readJournal(old.journal, &d)
	if d.Status = old.status; d.Status == webhook.Pending || d.Status == webhook.Succeeded {
		d.Reason = ""
	}
	switch {
	case d.Status != webhook.Pending:
		// Retention goes by an event's last delivery, and format 1 kept no other's time.
		if d.Stage, d.Due, d.Finished = "", 0, r.finished.time(); d.Finished == 0 {
			d.Finished = now
		}
	case old.queue == retries:
		d.Stage, d.Due = webhook.Retrying, old.due.time()
	case d.Round > 0: // its retry had come due
		d.Stage, d.Due = webhook.Retrying, min(lastAttempt, now)
	case old.queue != backlog: // it was on its way, perhaps early because of a replay
		d.Due = min(d.Due, now)
	}
	return d, err
}
