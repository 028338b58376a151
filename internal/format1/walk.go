package format1

import (
	"context"
	"fmt"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/webhook"
)

// addStore copies all of a store that has been fenced.
func (c *copier) addStore(ctx context.Context, client redis.UniversalClient, partitions int, older *archive) error {
	for number := range partitions {
		p, err := openPartition(ctx, client, number)
		if err == nil {
			err = c.addPartition(ctx, p, older)
		}
		if err != nil {
			return err
		}
	}
	if err := c.flush(ctx); err != nil {
		return err
	}
	for key, add := range map[string]func(context.Context, map[string]credential) error{keysKey: c.addKeys, tokensKey: c.addTokens} {
		err := eachField(ctx, client, key, func(documents map[string]string) (err error) {
			byDigest := map[string]credential{}
			for digest, document := range documents {
				if byDigest[digest], err = parse[credential](document); err != nil {
					return err
				}
			}
			return add(ctx, byDigest)
		})
		if err != nil {
			return err
		}
	}
	return eachField(ctx, client, eventTypesKey, func(documents map[string]string) error {
		delete(documents, "#version")
		for _, document := range documents {
			if err := c.addEventType(ctx, document); err != nil {
				return err
			}
		}
		return nil
	})
}

// addPartition goes by the list of tenants, which an erased one left at once.
func (c *copier) addPartition(ctx context.Context, p *partition, older *archive) error {
	for start := int64(0); ; start += pageLength {
		names, err := p.redis.ZRange(ctx, p.root+"tenant-list", start, start+pageLength-1).Result()
		if err != nil {
			return err
		}
		if len(names) == 0 {
			return p.eachPage(ctx, "notices", func(entries []string) error { return c.addNotices(ctx, p.number, entries) })
		}
		for _, name := range names {
			if err := c.addTenant(ctx, p, older, name); err != nil {
				return fmt.Errorf("tenant %s: %w", name, err)
			}
		}
	}
}

func (c *copier) addTenant(ctx context.Context, p *partition, older *archive, name string) error {
	t, ids, err := p.tenant(ctx, name)
	if err != nil {
		return err
	}
	state, err := parse[tenantState](t.State)
	if err == nil {
		err = c.beginTenant(t)
	}
	recent := &tier{after: state.Erased, page: func(after webhook.Position) ([]*record, error) { return p.events(ctx, name, ids, after) }}
	archived := &tier{after: state.Erased, page: func(after webhook.Position) ([]*record, error) { return older.page(ctx, name, after) }}
	for err == nil {
		inRedis, inArchive := recent.peek(), archived.peek()
		switch {
		case recent.err != nil:
			return recent.err
		case archived.err != nil:
			return archived.err
		case inArchive < inRedis:
			err = c.addEvent(ctx, archived.take())
		case inRedis == webhook.Never:
			return c.endTenant(ctx)
		case inArchive == inRedis: // a replay or an erasure has brought the event back, and that copy is the true one
			archived.take()
		default:
			err = c.addEvent(ctx, recent.take())
		}
	}
	return err
}

// A tier is a tenant's events in Redis or in the archive, oldest first.
type tier struct {
	page    func(after webhook.Position) ([]*record, error)
	after   webhook.Position // Never once the last page has been read
	records []*record
	err     error
}

// peek returns the position of the next event, or Never.
func (t *tier) peek() webhook.Position {
	if len(t.records) == 0 && t.after != webhook.Never {
		t.records, t.err = t.page(t.after)
	}
	if len(t.records) == 0 {
		t.after = webhook.Never
		return webhook.Never
	}
	return t.records[0].event.Position
}

func (t *tier) take() (r *record) {
	r, t.records = t.records[0], t.records[1:]
	t.after = r.event.Position
	return r
}
