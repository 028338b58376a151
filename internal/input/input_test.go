package input

import (
	"bytes"
	"encoding/json/jsontext"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/problem"
)

var durations = map[string]string{
	"30s": "30s", "\t2m\n": "2m", "7d": "168h", "1w": "168h", "1.5d": "36h", "1h30m": "1h30m", "90s": "1m30s", "250ms": "250ms", "0s": "0s", "0": "0s",
	"": "", "30": "", "-1s": "", "1y": "", "1M": "", "s": "", "213504d": "", "15000w15000w15000w": "",
}

func TestDurations(t *testing.T) {
	for given, want := range durations {
		var d Duration
		if err := d.UnmarshalText([]byte(given)); (err != nil) != (want == "") || err == nil && d.String() != want {
			t.Errorf("%q: got %v, %v, want %q", given, d, err, want)
		}
	}
}

func FuzzDuration(f *testing.F) {
	for given := range durations {
		f.Add(given)
	}
	f.Fuzz(func(t *testing.T, given string) {
		var d, again Duration
		if d.UnmarshalText([]byte(given)) == nil && (again.UnmarshalText([]byte(d.String())) != nil || again != d) {
			t.Fatalf("%v reads back as %v", d, again)
		}
	})
}

var times = map[string]string{
	"2027-01-02T10:00:00Z": "2027-01-02T10:00:00Z", " 2027-01-02t10:00:00.123456789z\n": "2027-01-02T10:00:00.123456789Z",
	"2027-01-02 10:00:00-03:30": "2027-01-02T13:30:00Z", "2027-01-02 10:00:00 02:00": "2027-01-02T08:00:00Z",
	"2027-01-02T10:00:00": "", "2027-01-02": "", "2027-02-30T10:00:00Z": "", "1798900000": "", "9999-12-31T23:59:59-01:00": "",
}

func TestTimes(t *testing.T) {
	for given, want := range times {
		var got Time
		if err := got.UnmarshalText([]byte(given)); (err != nil) != (want == "") || err == nil && got.Time.Format(time.RFC3339Nano) != want {
			t.Errorf("%q: got %v, %v, want %q", given, got, err, want)
		}
	}
}

func FuzzTime(f *testing.F) {
	for given := range times {
		f.Add(given)
	}
	f.Fuzz(func(t *testing.T, given string) {
		var got Time
		if got.UnmarshalText([]byte(given)) == nil {
			if _, err := got.Time.MarshalText(); err != nil {
				t.Fatalf("%v cannot be written: %v", got, err)
			}
		}
	})
}

func FuzzDecodeBlamesTheDocument(f *testing.F) {
	for _, seed := range []string{
		`{"data":[1],"waits":["1s"],"pairs":{"a":"b"}}`, `{"items":[{"at":"now"},{"x":1}]}`, `{"pairs":{"a":"\ud800"}}`, `{"waits":1,"waits":2}`,
		"\uFEFF{}", "\xff\xfe{\x00}\x00", "{\x00}\x00", " \r\n", "null", "[", strings.Repeat("[", 20_000),
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		var target struct {
			Data  jsontext.Value       `json:"data"`
			Waits Optional[[]Duration] `json:"waits"`
			Pairs map[string]string    `json:"pairs"`
			Items []struct {
				At *Time `json:"at"`
			} `json:"items"`
		}
		err := Decode(document, &target)
		if err != nil && (!problem.Is(err, http.StatusBadRequest) && !problem.Is(err, http.StatusUnprocessableEntity) || len(err.Error()) > 2000) {
			t.Fatalf("got %.3000v", err)
		}
		if err == nil && !bytes.Contains(Text(document), target.Data) {
			t.Fatalf("the data became %s", target.Data)
		}
	})
}

func FuzzTooDeepAgreesWithTheParser(f *testing.F) {
	for _, seed := range []string{`[[[[]]]]`, `[[[]],[[]]]`, `["[[[[\"[[[["]`, `{"\\":{"a":{"b":{}}}}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !jsontext.Value(text).IsValid(Payload) {
			return
		}
		deepest, decoder := 0, jsontext.NewDecoder(bytes.NewReader(text), Payload)
		for _, err := decoder.ReadToken(); err == nil; _, err = decoder.ReadToken() {
			deepest = max(deepest, decoder.StackDepth())
		}
		if got := TooDeep(text, 3); got != (deepest > 3) {
			t.Fatalf("got %v for %d levels", got, deepest)
		}
	})
}
