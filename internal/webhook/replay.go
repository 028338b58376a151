package webhook

// ReplayStatus is the state of a range replay.
type ReplayStatus string

// The statuses. A replay stops if its subscription is disabled or deleted.
const (
	ReplayRunning   ReplayStatus = "running"
	ReplayCompleted ReplayStatus = "completed"
	ReplayStopped   ReplayStatus = "stopped"
)

// Replay queues a range of a tenant's events for one subscription, in steps. It
// is stored with its progress, so any node can go on with it.
type Replay struct {
	SubscriptionKey
	ID     string
	Status ReplayStatus
	Due    Time // of its next step, or of its removal once it has ended
	ReplayRange

	Succeeded, Failed int // of the deliveries that it has queued; one that was canceled counts as failed
}

// ReplayRange is the part of a Replay that no query selects by. It is stored as JSON.
type ReplayRange struct {
	SubscriptionID   string   `json:"subscription_id"`
	Since            Time     `json:"since"`  // the start of its range; it begins with earlier events that fell due or failed in the range
	After            Position `json:"after"`  // the last position that it has looked at
	Before           Position `json:"before"` // Never until its first step, if it is to cover all events up to then
	IncludeSucceeded bool     `json:"include_succeeded,omitzero"`
	OnlyFailed       bool     `json:"only_failed,omitzero"`
	Gated            bool     `json:"gated,omitzero"` // the subscription sends nothing newer than After meanwhile
	Scanned          int      `json:"scanned"`
	Queued           int      `json:"queued"`
	Uncounted        int      `json:"uncounted,omitzero"` // of those: queued under format 1, which kept no outcomes
}

// Owes reports whether the replay sends an event whose delivery has a status,
// which is empty if the event has no delivery for the subscription.
func (r *ReplayRange) Owes(status Status) bool {
	return status == "" && !r.OnlyFailed || status == Failed || status == Succeeded && r.IncludeSucceeded
}
