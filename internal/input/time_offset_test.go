package input

import (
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
