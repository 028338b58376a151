package backup

import (
	"context"
	"maps"
	"slices"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/catalog"
)

const tokensPerFrame = 1000

func (t Tiers) access() *access.Access { return access.New(t.Redis, access.Config{}) }

// fingerprints names the encryption keys that stored secrets may need.
func (t Tiers) fingerprints(ctx context.Context) ([]string, error) {
	keys, err := t.Store.KeysInUse(ctx)
	return slices.Sorted(maps.Keys(keys)), err
}

// writeShared writes what is not a tenant's own. It comes last so that it has
// any encryption key that came into use meanwhile, and no key that was revoked.
func (e *exporter) writeShared(ctx context.Context) error {
	for _, p := range e.Store.Partitions() {
		if notices, err := p.ExportNotices(ctx); err != nil {
			return err
		} else if len(notices) > 0 {
			e.out.writeJSON(noticesFrame, notices)
		}
	}

	stored, err := e.access().Dump(ctx)
	if err != nil {
		return err
	}
	e.out.writeJSON(accessFrame, access.Stored{Keys: stored.Keys})
	for digests := range slices.Chunk(slices.Collect(maps.Keys(stored.Tokens)), tokensPerFrame) {
		tokens := map[access.Digest]access.Token{}
		for _, digest := range digests {
			tokens[digest] = stored.Tokens[digest]
		}
		e.out.writeJSON(accessFrame, access.Stored{Tokens: tokens})
	}

	types, err := catalog.New(e.Redis).All(ctx)
	if err != nil {
		return err
	}
	if len(types) > 0 {
		e.out.writeJSON(catalogFrame, types)
	}
	keys, err := e.fingerprints(ctx)
	e.out.writeJSON(keysFrame, keys)
	return err
}

func (i *importer) applyShared(ctx context.Context, k kind, payload []byte) error {
	switch k {
	case noticesFrame:
		return parsed(i.in, payload, func(notices *[]string) error { return i.Store.ImportNotices(ctx, *notices) })
	case accessFrame:
		return parsed(i.in, payload, func(stored *access.Stored) error { return i.access().Restore(ctx, *stored) })
	case catalogFrame:
		return parsed(i.in, payload, func(types *[]catalog.EventType) error { return catalog.New(i.Redis).Restore(ctx, *types...) })
	case keysFrame:
		return parsed(i.in, payload, func(fingerprints *[]string) (err error) {
			for n := 0; n < len(*fingerprints) && err == nil; n++ {
				err = i.Store.UseKey(ctx, (*fingerprints)[n])
			}
			return err
		})
	}
	return i.in.damaged("a record is out of place")
}
