package demo

import (
	"math/rand/v2"
	"net/http"
	"time"
)

// company is a made-up tenant.
type company struct {
	tenant    string
	endpoints []endpoint
}

type endpoint struct {
	id, description string
	eventTypes      []string
	behave          http.HandlerFunc
}

// troubledTenant has an endpoint that is down.
const troubledTenant = "quillfeather-books"

var companies = []company{
	{"acme", []endpoint{
		{"billing", "Billing", []string{"invoice.*", "payment.*"}, healthy},
		{"warehouse", "Data warehouse", nil, healthy},
	}},
	{"bluefern-coffee", []endpoint{
		{"orders", "Roastery orders", []string{"order.*"}, healthy},
		{"ledger", "Ledger, which is slow to answer", []string{"invoice.*", "payment.*"}, slow},
	}},
	{"copperkite-freight", []endpoint{
		{"dispatch", "Dispatch board, which fails now and then", nil, flaky},
	}},
	{"mossgrove-labs", []endpoint{
		{"analytics", "Analytics, behind a rate limit", nil, throttled},
		{"refunds", "Refund desk, which rejects what it gets", []string{"payment.refunded"}, rejecting},
	}},
	{troubledTenant, []endpoint{
		{"storefront", "Storefront", nil, healthy},
		{"fulfilment", "Fulfilment, which is down", []string{"order.*", "invoice.*"}, down},
	}},
}

func healthy(_ http.ResponseWriter, request *http.Request) {
	pause(request.Context(), 10*time.Millisecond+rand.N(60*time.Millisecond))
}

func slow(_ http.ResponseWriter, request *http.Request) {
	pause(request.Context(), time.Second+rand.N(2*time.Second))
}

func flaky(w http.ResponseWriter, request *http.Request) {
	healthy(w, request)
	if rand.N(6) == 0 {
		http.Error(w, "could not get a database connection", http.StatusInternalServerError)
	}
}

func throttled(w http.ResponseWriter, request *http.Request) {
	healthy(w, request)
	if rand.N(25) == 0 {
		w.Header().Set("Retry-After", "5")
		http.Error(w, "too many requests", http.StatusTooManyRequests)
	}
}

func rejecting(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, `the field "reason_code" is required`, http.StatusBadRequest)
}

func down(w http.ResponseWriter, _ *http.Request) {
	http.Error(w, "no healthy upstream", http.StatusBadGateway)
}
