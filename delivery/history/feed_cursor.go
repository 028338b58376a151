package history

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"net/http"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
)

type feedCursor struct {
	feed  uint32 // tells this store and tenant from others
	after webhook.Place
	// gone is how far retention had come when the reader started. Events up to there are not a gap, even
	// if the cursor is before them, at an older event that a pending delivery has kept.
	gone webhook.Place
}

type encodedCursor struct {
	Feed        uint32
	After, Gone webhook.Place
}

func (c feedCursor) hasGap(expired webhook.Place) bool {
	return expired.Compare(c.after) > 0 && expired.Compare(c.gone) > 0
}

func (c feedCursor) String() string {
	packed, _ := binary.Append(nil, binary.BigEndian, encodedCursor{c.feed, c.after, c.gone}) // its size is fixed
	return base64.RawURLEncoding.EncodeToString(packed)
}

func (h *History) startOf(ctx context.Context, tenant *webhook.Tenant, text string) (feedCursor, error) {
	cursor := feedCursor{feed: crc32.ChecksumIEEE([]byte(h.store.ID() + tenant.Name)), gone: tenant.Expired}
	switch text {
	case "":
		return cursor, nil
	case "now":
		fence, err := h.store.Fence(ctx, tenant.ID)
		cursor.after = webhook.Place{Due: fence, Position: webhook.Never}
		return cursor, err
	}

	var given encodedCursor
	packed, err := base64.RawURLEncoding.DecodeString(text)
	if length, _ := binary.Decode(packed, binary.BigEndian, &given); err != nil || length == 0 || length != len(packed) ||
		given.After.Due < 0 || given.After.Due > webhook.Never || given.After.Position < 0 {
		return cursor, input.ErrCursor
	}
	if given.Feed != cursor.feed {
		return cursor, problem.New(http.StatusGone, "cursor: belongs to another store or tenant; start again with no cursor")
	}
	return feedCursor{given.Feed, given.After, given.Gone}, nil
}
