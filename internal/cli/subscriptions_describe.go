package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
)

func describeSubscription(t *table, s client.Subscription) {
	t.field("ID", s.ID)
	t.field("URL", s.URL)
	t.field("Secret", s.Secret)
	t.field("Public key", s.PublicKey)
	t.field("Description", s.Description)
	t.field("Status", string(s.Status))
	t.field("Health", string(s.Health.State))
	t.field("Disabled by", s.DisabledReason)
	t.field("Replay", s.ReplayID)
	t.field("Event types", eventTypesOf(s))
	t.field("Filter", s.Filter)
	t.field("Body", string(s.Body))
	t.field("Transform", s.Transform)
	if s.Batch.MaxEvents > 0 {
		t.field("Batch", fmt.Sprintf("%s, or after %s", count(s.Batch.MaxEvents, "event"), input.Duration(s.Batch.MaxWait)))
	}
	describeEndpoint(t, s)
	t.field("Headers", join(s.HeaderNames))
	describeMetadata(t, s.Metadata)
	describeSettings(t, s)
	t.field("Breaker", string(s.Health.Breaker))
	t.field("Held until", when(s.Health.HeldUntil))
	t.field("Failing since", when(s.Health.FailingSince))
	if last := s.Health.LastFailure; last.DeliveryID != "" {
		t.field("Last failure", fmt.Sprintf("%s  %s  %s", when(last.At), last.DeliveryID, cmp.Or(last.Error, strconv.Itoa(last.StatusCode))))
	}
	t.field("Pending", strconv.Itoa(s.Health.Pending))
	if s.Health.FilterErrors > 0 {
		t.field("Filter errors", fmt.Sprintf("%d; the last: %s", s.Health.FilterErrors, s.Health.LastFilterError))
	}
}

func describeEndpoint(t *table, s client.Subscription) {
	t.field("Signing", join(s.Signing))
	t.field("Old secret ends", when(s.PreviousSecretExpiresAt))
	t.field("Auth", strings.TrimSpace(string(s.Auth.Type)+" "+s.Auth.TokenURL))
	t.field("  Scopes", join(s.Auth.Scopes))
	t.field("  Audience", s.Auth.Audience)
	t.field("Certificate ends", when(s.TLS.CertExpiresAt))
	t.field("Own CA", unlessZero(s.TLS.HasCA))
	t.field("Legacy TLS", unlessZero(s.TLS.Legacy))
}

func describeMetadata(t *table, metadata map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(metadata)) {
		t.field("Metadata", name+"="+metadata[name])
	}
}
