package store

import (
	"context"
)

// Notice is something that the operator should hear of. Scripts write it to an
// outbox with the change that it reports.
type Notice struct {
	At           Position `json:"id"` // unique in its partition
	Type         string   `json:"type"`
	Tenant       string   `json:"tenant"`
	Subscription string   `json:"subscription_id"`
	Reason       string   `json:"reason"`
	Count        int      `json:"count"`

	entry string
}

// Notices returns the oldest notices in the outbox.
func (p *Partition) Notices(ctx context.Context, limit int) ([]Notice, error) {
	entries, err := p.store.redis.LRange(ctx, p.root+"notices", 0, int64(limit-1)).Result()
	if err != nil {
		return nil, unavailable(err)
	}
	notices := make([]Notice, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		notices[i].entry = entries[i]
		err = parseDocument(entries[i], &notices[i])
	}
	return notices, err
}

// RemoveNotices takes published notices out of the outbox.
func (p *Partition) RemoveNotices(ctx context.Context, notices []Notice) error {
	pipe := p.store.redis.Pipeline()
	for _, notice := range notices {
		pipe.LRem(ctx, p.root+"notices", 1, notice.entry)
	}
	_, err := pipe.Exec(ctx)
	return unavailable(err)
}
