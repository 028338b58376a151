package api_test

import (
	"net/http"
	"testing"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/testkit"
)

func TestATenantHasOnlySoManyRequestsOpen(t *testing.T) {
	t.Parallel()
	node := testkit.Start(t, "--token-rate", "100000")
	tokenOf := func(tenant string) string {
		return testkit.Decode[access.Token](node.Call("POST", "/v1/tenants/"+tenant+"/tokens", "").Want(http.StatusCreated)).Token
	}
	acme, statuses := tokenOf("acme"), make(chan int, access.MostOpen+1)
	for range cap(statuses) {
		go func() { statuses <- node.As(acme).Call("GET", "/v1/tenants/acme/feed?wait=30s", "").Status }()
	}
	if first := <-statuses; first != http.StatusTooManyRequests {
		t.Errorf("the first answer is %d, want 429", first)
	}
	node.As(tokenOf("globex")).Call("GET", "/v1/tenants/globex/feed", "").Want(http.StatusOK)

	node.Publish("acme", "note", "1")
	for range access.MostOpen {
		if status := <-statuses; status != http.StatusOK {
			t.Errorf("a long poll got %d", status)
		}
	}
	node.As(acme).Call("GET", "/v1/tenants/acme/feed", "").Want(http.StatusOK)
}
