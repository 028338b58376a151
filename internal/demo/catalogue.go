package demo

import (
	"fmt"
	"math/rand/v2"

	"github.com/pombo/pombo/client"
)

// eventKind is a made-up event type. Each is about one object with an amount of money.
type eventKind struct {
	name, description string
	idPrefix, status  string
}

var catalogue = []eventKind{
	{"invoice.created", "An invoice was issued.", "in", "open"},
	{"invoice.paid", "An invoice was paid in full.", "in", "paid"},
	{"order.placed", "A customer placed an order.", "ord", "placed"},
	{"order.shipped", "An order left the warehouse.", "ord", "shipped"},
	{"payment.failed", "A payment was declined.", "pay", "declined"},
	{"payment.refunded", "A payment was returned to the customer.", "pay", "refunded"},
}

const schema = `{
  "type": "object",
  "required": ["id", "status", "amount", "currency"],
  "properties": {
    "id": {"type": "string"},
    "status": {"type": "string"},
    "customer": {"type": "string"},
    "amount": {"type": "integer", "description": "In cents."},
    "currency": {"enum": ["eur", "gbp", "usd"]}
  }
}`

func (k eventKind) entry() client.EventType {
	return client.EventType{Name: k.name, Description: k.description, Schema: []byte(schema), Example: k.data()}
}

func (k eventKind) event() client.Event { return client.Event{Type: k.name, Data: k.data()} }

func (k eventKind) data() []byte {
	return fmt.Appendf(nil, `{"id":"%s_%06d","status":%q,"customer":"cus_%04d","amount":%d,"currency":%q}`,
		k.idPrefix, rand.N(1_000_000), k.status, rand.N(10_000), 50*(10+rand.N(1000)), oneOf([]string{"eur", "gbp", "usd"}))
}
