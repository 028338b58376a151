package webhook

// Result is what sending a delivery meant for it.
type Result struct {
	Delivery Delivery // as it was before it was sent
	// Attempts is usually one. A request that was repeated at once adds another, and
	// a transform that failed leaves none.
	Attempts []Attempt
	Status   Status // Pending if the delivery is to be retried
	Reason   Reason // why it failed
	Error    string // of its transform

	RetryAt   Time
	SameRound bool // the retry takes no step of the schedule
	CatchUp   bool // it has failed, and is owed a catch-up
	Heirs     int  // how many deliveries with its ordering key to unblock, if more than one
}

// Record adds a result. It is safe to repeat.
func (d *Delivery) Record(result *Result, now Time) {
	if d.AttemptCount != result.Delivery.AttemptCount {
		return
	}
	for _, attempt := range result.Attempts {
		d.Attempts = d.Attempts.Add(attempt)
		d.AttemptCount++
	}
	switch {
	case d.Revision != result.Delivery.Revision:
		// The delivery was canceled or replayed during the attempt. That change stays, except
		// that a canceled delivery which did arrive counts as succeeded.
		if d.Status != Pending && result.Status == Succeeded {
			d.finish(Succeeded, "", now)
		}
	case len(result.Attempts) == 0:
		d.End(result.Status, result.Reason, now)
		d.Error = result.Error
	case result.Status == Pending:
		if d.Stage, d.Due = Retrying, result.RetryAt; !result.SameRound {
			d.Round++
		}
	default:
		if d.finish(result.Status, result.Reason, now); result.CatchUp {
			d.CatchUp = CatchUpOwed
		}
	}
}
