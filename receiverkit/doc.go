// Package receiverkit receives webhooks safely, from pombo or any other sender: it verifies
// them, drops duplicates, and answers so that the sender retries exactly what it should.
//
//	verifier, err := receiverkit.Pombo(os.Getenv("WEBHOOK_SECRET"))
//	if err != nil {
//		log.Fatal(err)
//	}
//	http.Handle("POST /webhooks", receiverkit.New(verifier, handle, receiverkit.Options{}))
//
// That remembers ids in memory. The rest is opt-in, in sub-packages:
//
//	redisstore    ids shared among processes
//	sqlstore      the same on PostgreSQL or SQLite, and effects that happen exactly once
//	inbox         answer at once, then process in the background with retries
//	order         events that arrive out of order
//	reconcile     events that never arrived, from pombo's feed
//	receivertest  signed, stale, tampered and duplicate requests for your tests
//	storetest     the conformance suite, for a Store of your own
package receiverkit
