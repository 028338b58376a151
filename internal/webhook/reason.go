package webhook

// Reason says why a delivery waits, failed or was canceled.
type Reason string

// Why a delivery waits.
const (
	ReasonSending        Reason = "sending"
	ReasonQueued         Reason = "queued"
	ReasonScheduled      Reason = "scheduled"
	ReasonRetryScheduled Reason = "retry_scheduled"
	ReasonHeld           Reason = "held"
	ReasonBreakerOpen    Reason = "breaker_open"
	ReasonPaused         Reason = "paused"
	ReasonRateLimited    Reason = "rate_limited"
	ReasonOrdering       Reason = "ordering"
	ReasonBatching       Reason = "batching"
)

// Why a delivery failed or was canceled.
const (
	ReasonRejected             Reason = "rejected"
	ReasonGone                 Reason = "gone"
	ReasonAddressRefused       Reason = "address_refused"
	ReasonRetriesExhausted     Reason = "retries_exhausted"
	ReasonFilterFailed         Reason = "filter_failed"
	ReasonTransformFailed      Reason = "transform_failed"
	ReasonNotWanted            Reason = "not_wanted"
	ReasonSubscriptionDisabled Reason = "subscription_disabled"
	ReasonSubscriptionDeleted  Reason = "subscription_deleted"
	ReasonEventErased          Reason = "event_erased"
	ReasonCanceled             Reason = "canceled"
)
