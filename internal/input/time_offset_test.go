package input

import (
	"strings"
	"testing"
	"time"
)

func TestOffsetsAsOtherProgramsWriteThem(t *testing.T) {
	want := time.Date(2027, 1, 2, 10, 0, 0, 5e8, time.UTC)
	for _, text := range []string{"2027-01-02T15:30:00.5+0530", "2027-01-02 07:00:00.5-03", "2027-01-02 11:00:00.5 0100"} {
		var got Time
		if err := got.UnmarshalText([]byte(text)); err != nil || !got.Time.Equal(want) {
			t.Errorf("%s: got %v, %v", text, got.Time, err)
		}
	}
}

func TestTimesAsLanguagesPrintThem(t *testing.T) {
	want := time.Date(2027, 1, 2, 10, 0, 0, 0, time.UTC)
	for printer, texts := range map[string][]string{
		"Java": {
			"2027-01-02T10:00Z", "2027-01-02T11:00+01:00[Europe/Paris]", "2027-01-02T10:00Z[UTC]", "2027-01-02T10:00:00.000+0000",
			"Sat Jan 02 10:00:00 UTC 2027", "Sat Jan 02 13:00:00 GMT+03:00 2027", "Sat, 2 Jan 2027 10:00:00 GMT",
		},
		"Python": {"2027-01-02 10:00:00+00:00", "2027-01-02T07:00-03:00", "Sat, 02 Jan 2027 10:00:00 -0000", "20270102T100000Z", "20270102T070000-0300"},
		"Go": {
			"2027-01-02 10:00:00 +0000 UTC", "2027-01-02 11:00:00 +0100 CET m=+0.000012", "2027-01-02 15:45:00 +0545 +0545",
			"2027-01-02 07:00:00 -0300 -03", "Sat Jan  2 10:00:00 UTC 2027", "Sat Jan 02 03:00:00 -0700 2027",
		},
		"Ruby":       {"2027-01-02 10:00:00 UTC", "2027-01-02 02:00:00 -0800", "Sat, 02 Jan 2027 11:00:00.000000000 CET +01:00"},
		"JavaScript": {"2027-01-02T10:00:00.000Z", "Sat Jan 02 2027 11:00:00 GMT+0100 (Central European Standard Time)", "Sat, 02 Jan 2027 10:00:00 GMT"},
		"PostgreSQL": {"2027-01-02 10:00:00+00", "2027-01-02 15:30:00+05:30", "2027-01-02 10:09:21+00:09:21", "Sat Jan 02 10:00:00 2027 UTC"},
		"date -Ins":  {"2027-01-02T10:00:00,000000000+00:00"},
	} {
		for _, text := range texts {
			var got Time
			if err := got.UnmarshalText([]byte(text)); err != nil || got.Time != want {
				t.Errorf("%s's %s: got %v, %v", printer, text, got.Time, err)
			}
		}
	}
}

func TestATimeThatCouldBeSeveralMomentsIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-02T10:00":                  "has no zone",
		"2027-01-02 10:00:00.123456":        "has no zone",
		"Sat Jan  2 10:00:00 2027":          "has no zone",
		"2027-01-02T10:00[Europe/Paris]":    "has no zone",
		"Sat Jan 02 10:00:00 CST 2027":      "only by name",
		"2027-01-02 10:00:00 IST":           "only by name",
		"2027-01-02 10:00:00 Europe/Lisbon": "only by name",
		"01/02/2027 10:00:00 UTC":           "not an RFC 3339 time",
		"2027-01-02 10:00:00 PM +01:00":     "not an RFC 3339 time",
		"2027-01-02 10:00:00+00 BC":         "not an RFC 3339 time",
		"2027-01-02T10:00:00+99":            "not an RFC 3339 time",
	} {
		if err := new(Time).UnmarshalText([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
