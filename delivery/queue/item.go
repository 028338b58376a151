package queue

import (
	"encoding/binary"

	"github.com/pombo/pombo/internal/webhook"
)

// Kind says why an Item was queued.
type Kind int

// The kinds.
const (
	Accepted Kind = iota // the delivery is new
	Due                  // the delivery's time has come, and perhaps that of others in its subscription
	Changed              // the subscription, or some of its deliveries, was changed; the item has no position
)

// Item names a delivery in a task. It holds no payload and no secret.
type Item struct {
	Kind Kind
	webhook.DeliveryKey
	Due  webhook.Time
	Size int // of the event's data, if the delivery is new
}

const numbersPerItem = 6

func encode(items []Item) (payload []byte) {
	for _, item := range items {
		for _, number := range [numbersPerItem]int64{
			int64(item.Kind), int64(item.TenantID), int64(item.Number), int64(item.Position), int64(item.Due - item.Position), int64(item.Size),
		} {
			payload = binary.AppendVarint(payload, number)
		}
	}
	return payload
}

// decode drops a damaged end. The sweeper finds whatever that named.
func decode(payload []byte) (items []Item) {
	for {
		var numbers [numbersPerItem]int64
		for i := range numbers {
			var length int
			if numbers[i], length = binary.Varint(payload); length <= 0 {
				return items
			}
			payload = payload[length:]
		}
		item := Item{Kind: Kind(numbers[0]), Due: webhook.Time(numbers[3] + numbers[4]), Size: int(numbers[5])}
		item.TenantID, item.Number, item.Position = webhook.TenantID(numbers[1]), int(numbers[2]), webhook.Position(numbers[3])
		items = append(items, item)
	}
}
