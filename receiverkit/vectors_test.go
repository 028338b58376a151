package receiverkit_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/signing"
)

// The packages for TypeScript and Python are held to the same answers.
func TestVectors(t *testing.T) {
	type event struct {
		ID, Tenant, Type string
		Test             bool
		Data             any
	}
	var vectors []struct {
		Name, Profile, Body, Error string
		Raw                        bool
		Secrets                    []string
		Now                        int64
		Headers                    map[string]string
		Events                     []event
	}
	testkit.Check(t, json.Unmarshal(testkit.Must(os.ReadFile("../sdk/testdata/vectors.json")), &vectors))
	reasons := map[string][]error{
		"": {nil}, "bad_secret": {signing.ErrEmptySecret, signing.ErrWrongKey}, "malformed": {receiverkit.ErrMalformed},
		"no_signature": {signing.ErrNoSignature}, "malformed_header": {signing.ErrMalformedHeader},
		"mismatch": {signing.ErrMismatch}, "too_old": {signing.ErrTooOld}, "too_new": {signing.ErrTooNew},
	}

	for _, vector := range vectors {
		newVerifier, header := receiverkit.Profile, http.Header{}
		if vector.Raw {
			newVerifier = receiverkit.ProfileRaw
		}
		for name, value := range vector.Headers {
			header.Set(name, value)
		}
		var events []receiverkit.Event
		verifier, err := newVerifier(signing.Builtin(vector.Profile), vector.Secrets...)
		if err == nil {
			events, err = verifier.VerifyAll(header, []byte(vector.Body), time.Unix(vector.Now, 0))
		}

		got := make([]event, len(events))
		for i, e := range events {
			got[i] = event{ID: e.ID, Tenant: e.Tenant, Type: e.Type, Test: e.Test}
			testkit.Check(t, json.Unmarshal(e.Data, &got[i].Data))
		}
		if !slices.ContainsFunc(reasons[vector.Error], func(want error) bool { return errors.Is(err, want) }) || !reflect.DeepEqual(got, vector.Events) {
			t.Errorf("%s: got %+v, %v; want %+v, %q", vector.Name, got, err, vector.Events, vector.Error)
		}
	}
}
