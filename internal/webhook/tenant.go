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
	Usage    Usage // of the last day with any; earlier days have their own table
}

// Usage is what a tenant used on one UTC day.
type Usage struct {
	Day                                 Time // its start
	Events, Attempts, Succeeded, Failed int64
}

// What counts towards Tenant.Backlog beside the data of each unfinished event and the attempts of each pending delivery.
const (
	BacklogPerEvent    = 700
	BacklogPerDelivery = 300
)

// Profile is what a tenant is called, and where its mail goes.
type Profile struct {
	Name     string            `json:"name"`
	Emails   []string          `json:"emails"`
	Metadata map[string]string `json:"metadata"`
	// Unconfirmed are the addresses that a token has added. They get no mail but the one that asks to confirm them.
	Unconfirmed []UnconfirmedEmail `json:"unconfirmed,omitzero"`
}

// UnconfirmedEmail is an address whose owner has yet to open a link.
type UnconfirmedEmail struct {
	Address string `json:"address"`
	Code    string `json:"code"`
	Added   Time   `json:"added"`
}
