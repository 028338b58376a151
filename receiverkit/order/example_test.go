package order_test

import (
	"fmt"

	"github.com/pombo/pombo/receiverkit/order"
)

func ExampleRules_Judge() {
	rules := order.Rules{order.New: {"pending"}, "pending": {"approved"}, "approved": {"refunded"}}

	for _, next := range []string{"approved", "refunded", "pending", "stolen"} {
		fmt.Println(next, rules.Judge(order.Step{State: "pending"}, order.Step{State: next}))
	}
	// Output:
	// approved apply
	// refunded early
	// pending stale
	// stolen forbidden
}
