package webhook

import (
	"math"
	"strconv"
	"strings"
)

// DeliveryKey identifies a delivery: one event for one subscription.
type DeliveryKey struct {
	SubscriptionKey
	Position Position
}

// Event returns the key of the delivery's event.
func (k DeliveryKey) Event() EventKey { return EventKey{k.TenantID, k.Position} }

// ID returns the delivery's public id.
func (k DeliveryKey) ID() string {
	return "dlv_" + strconv.FormatInt(int64(k.Position), 36) + "_" + strconv.Itoa(k.Number)
}

// ParseDeliveryID is the inverse of DeliveryKey.ID.
func ParseDeliveryID(tenant TenantID, id string) (key DeliveryKey, ok bool) {
	positionText, numberText, _ := strings.Cut(strings.TrimPrefix(id, "dlv_"), "_")
	position, _ := strconv.ParseInt(positionText, 36, 64) // a bad number fails the comparison below
	number, _ := strconv.Atoi(numberText)
	key = DeliveryKey{SubscriptionKey{tenant, number}, Position(position)}
	return key, key.ID() == id && key.Position > 0 && key.Position < Never && number > 0 && number < math.MaxInt32
}

// Status is the state of a delivery.
type Status string

// The statuses.
const (
	Pending   Status = "pending"
	Succeeded Status = "succeeded"
	Failed    Status = "failed"
	Canceled  Status = "canceled"
)

// Statuses lists every status.
var Statuses = []Status{Pending, Succeeded, Failed, Canceled}

// Stage says what a pending delivery waits for.
type Stage string

// The stages.
const (
	Untried  Stage = "untried"  // for its first attempt, in the order of places
	Retrying Stage = "retrying" // for the time of a retry; a single replay is a retry due at zero
	Blocked  Stage = "blocked"  // for an earlier delivery with the same ordering key
)

// CatchUp says whether a delivery that used up its retries is sent again when its endpoint recovers.
type CatchUp int

// The values, which schema.sql knows too.
const (
	NoCatchUp CatchUp = iota
	CatchUpOwed
	CaughtUp // it gets no second one
)

// Delivery is one event for one subscription.
type Delivery struct {
	DeliveryKey
	FirstDue Time  // when its event first fell due
	KeyHash  int64 // of its event's ordering key
	Size     int   // of its event's data

	Status   Status
	Stage    Stage  // while it is pending
	Due      Time   // while it is pending
	Reason   Reason // once it has failed or was canceled
	Error    string // of its filter or its transform, if that is why it failed
	Finished Time
	CatchUp  CatchUp
	Replay   string // while it is pending: the id of the range replay that counts its outcome

	Round        int // attempts since its retry schedule last started
	AttemptCount int
	Attempts     AttemptLog
	// Revision rises when anything but an attempt changes the delivery. The result
	// of an attempt that was in flight then must not undo that change.
	Revision int
}

// NewDelivery returns the untried delivery of an event to the subscription with a number.
func NewDelivery(event *Event, number int) Delivery {
	due := event.Place().Due
	return Delivery{
		DeliveryKey: DeliveryKey{SubscriptionKey{event.TenantID, number}, event.Position},
		FirstDue:    due, KeyHash: event.KeyHash(), Size: event.Size, Status: Pending, Stage: Untried, Due: due,
	}
}

// Place returns where the delivery stands among those with its ordering key.
func (d *Delivery) Place() Place { return Place{d.FirstDue, d.Position} }

// IsDue reports whether a delivery with this key may be sent by now. One that was due as soon
// as it was accepted always may, even if the clock has been set back since.
func (k DeliveryKey) IsDue(due, now Time) bool { return due <= now || due == k.Position }

// Backlog returns what the delivery counts against its tenant's quota, beside its event.
func (d *Delivery) Backlog() int64 {
	if d.Status != Pending {
		return 0
	}
	return BacklogPerDelivery + int64(len(d.Attempts))
}

// IsReplay reports whether someone has asked for the delivery to be sent now.
func (d *Delivery) IsReplay() bool { return d.Stage == Retrying && d.Due == 0 }

// End finishes a pending delivery without an attempt.
func (d *Delivery) End(status Status, reason Reason, now Time) {
	d.finish(status, reason, now)
	d.Revision++
}

func (d *Delivery) finish(status Status, reason Reason, now Time) {
	d.Status, d.Reason, d.Finished, d.Stage, d.Due, d.Replay = status, reason, now, "", 0, ""
}

// Restart makes the delivery pending, with a new retry schedule.
func (d *Delivery) Restart(stage Stage, due Time) {
	d.Status, d.Reason, d.Error, d.Finished, d.CatchUp = Pending, "", "", 0, NoCatchUp
	d.Stage, d.Due, d.Round = stage, due, 0
	d.Revision++
}
