package signing_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/pombo/pombo/signing"
)

func ExampleVerify() {
	keys, err := signing.NewKeys("the subscription's secret")
	if err != nil {
		log.Fatal(err)
	}
	body, sent := []byte(`{"id":"evt_1"}`), time.Now()
	header := signing.Sign(keys, sent, body) // the value of X-Signature

	fmt.Println(signing.Verify(keys, header, body, sent, signing.DefaultTolerance))

	err = signing.Verify(keys, header, []byte(`{"id": "evt_1"}`), sent, signing.DefaultTolerance)
	fmt.Println("re-serialised:", errors.Is(err, signing.ErrMismatch))

	err = signing.Verify(keys, header, body, sent.Add(time.Hour), signing.DefaultTolerance)
	fmt.Println("stale:", errors.Is(err, signing.ErrTooOld))
	// Output:
	// <nil>
	// re-serialised: true
	// stale: true
}

func ExampleVerifyStandard() {
	// During a rotation the sender signs with both secrets, and a receiver needs either.
	keys, err := signing.NewKeys(signing.GenerateSecret(), signing.GenerateSecret())
	if err != nil {
		log.Fatal(err)
	}
	body, sent := []byte(`{"id":"evt_1"}`), time.Unix(1798900000, 0)
	headers := signing.StandardHeaders{ID: "evt_1", Timestamp: "1798900000", Signature: signing.SignStandard(keys, "evt_1", sent, body)}

	fmt.Println(signing.VerifyStandard(keys[1:], headers, body, sent, signing.DefaultTolerance))
	// Output: <nil>
}

func ExampleKey_StandardSecret() {
	key, err := signing.NewKey("a secret of my own")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(key.StandardSecret())
	// Output: whsec_YSBzZWNyZXQgb2YgbXkgb3du
}
