package webhook

// TenantID is a tenant's key in the database. It is never reused: a name that is
// used again after an erasure gets a new one.
type TenantID int64

// NoticeTenant receives pombo's own events, which no quota or full database refuses.
const NoticeTenant = "_pombo"

// Tenant is a tenant's stored state. A name that was never used has ID zero.
type Tenant struct {
	ID      TenantID
	Name    string
	Created Time // unique among tenants, so that it can be a cursor
	Erased  Time // when its erasure began; its rows are removed in the background

	Version          int64    // rises with every change to its subscriptions
	LastSubscription int      // the highest subscription number so far
	LastPosition     Position // every later event gets a higher position
	Expired          Place    // the latest place that retention has removed

	Accepted int64 // events, ever
	Backlog  int64 // what its unfinished events count against its quota
	Stored   int64 // about how many bytes its history takes in the database
}

// What counts towards Tenant.Backlog beside the data of each unfinished event and the attempts of each pending delivery.
const (
	BacklogPerEvent    = 700
	BacklogPerDelivery = 300
)

// Notice is something that the operator should hear of. It is stored in the same
// transaction as the change that it reports, and published to NoticeTenant later.
type Notice struct {
	ID           string `json:"-"`
	At           Time   `json:"-"`
	Type         string `json:"-"`
	Tenant       string `json:"tenant,omitzero"`
	Subscription string `json:"subscription_id,omitzero"`
	Reason       string `json:"reason,omitzero"`
	Count        int    `json:"count,omitzero"`
	UsedBytes    int64  `json:"used_bytes,omitzero"`
	LimitBytes   int64  `json:"limit_bytes,omitzero"`
}

// The types of notice.
const (
	BreakerOpenedNotice = "pombo.breaker.opened"
	BreakerClosedNotice = "pombo.breaker.closed"
	DisabledNotice      = "pombo.subscription.disabled"
	FailedNotice        = "pombo.delivery.failed"
	StorageLowNotice    = "pombo.storage.low"
)
