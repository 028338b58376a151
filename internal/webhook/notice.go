package webhook

import "time"

// Notice is something that the operator should hear of. It is stored in the same
// transaction as the change that it reports, and published to NoticeTenant later.
type Notice struct {
	ID           string    `json:"-"`
	At           Time      `json:"-"`
	Type         string    `json:"-"`
	Tenant       string    `json:"tenant,omitzero"`
	TenantName   string    `json:"tenant_name,omitzero"`
	Subscription string    `json:"subscription_id,omitzero"`
	Reason       string    `json:"reason,omitzero"`
	Count        int       `json:"count,omitzero"`
	LastStatus   int       `json:"last_status_code,omitzero"`
	ExpiresAt    time.Time `json:"expires_at,omitzero"`
	UsedBytes    int64     `json:"used_bytes,omitzero"`
	LimitBytes   int64     `json:"limit_bytes,omitzero"`
}

// The types of notice.
const (
	BreakerOpenedNotice = "pombo.breaker.opened"
	BreakerClosedNotice = "pombo.breaker.closed"
	DisabledNotice      = "pombo.subscription.disabled"
	FailedNotice        = "pombo.delivery.failed"
	CertificateNotice   = "pombo.certificate.expiring"
	// AuditNotice starts the type of a notice about a change, which ends in the audit trail's action.
	AuditNotice      = "pombo.audit."
	StorageLowNotice = "pombo.storage.low"
)
