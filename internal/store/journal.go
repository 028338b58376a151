package store

import "time"

// Attempt is one HTTP request of a delivery.
type Attempt struct {
	StartedAt    time.Time
	Duration     time.Duration
	StatusCode   int // zero if there was no response
	Error        string
	Location     string
	ResponseBody string
	Verdict      string // why the attempt failed the delivery for good, if it did
}

// A journal is a delivery's attempts and marks, oldest first. It only grows, so
// scripts add to it without reading it. deliveries.lua writes the marks.
const (
	attemptEntry = "A"
	restartMark  = "R"
)

var endings = map[string]string{"C": "canceled", "D": "subscription_disabled", "X": "subscription_deleted", "E": "event_erased"}

// Journal is what has happened to a delivery.
type Journal struct {
	Attempts []Attempt
	Round    int    // attempts since the schedule last started
	Ending   string // why it last failed or was canceled
}

func (a *Attempt) entry() []byte {
	out := append(make(encoder, 0, 24), attemptEntry...)
	out.number(a.StartedAt.UnixMilli())
	out.number(a.Duration.Milliseconds())
	out.number(int64(a.StatusCode))
	out.text(a.Error)
	out.text(a.Location)
	out.text(a.ResponseBody)
	out.text(a.Verdict)
	return out
}

func readAttempt(in *decoder) Attempt {
	return Attempt{
		StartedAt: Millis(in.number()).Time(), Duration: time.Duration(in.number()) * time.Millisecond, StatusCode: int(in.number()),
		Error: in.text(), Location: in.text(), ResponseBody: in.text(), Verdict: in.text(),
	}
}

// withoutResponse returns the attempt less what the endpoint said, which may quote the event.
func (a Attempt) withoutResponse() Attempt {
	a.Location, a.ResponseBody = "", ""
	return a
}

func withoutResponses(journal string) string {
	var out []byte
	for in := (decoder{rest: journal}); in.rest != ""; {
		if kind := in.take(1); kind != attemptEntry {
			out = append(out, kind...)
			continue
		}
		attempt := readAttempt(&in).withoutResponse()
		out = append(out, attempt.entry()...)
	}
	return string(out)
}

func parseJournal(text string) (journal Journal, err error) {
	for in := (decoder{rest: text}); in.rest != ""; err = in.err {
		switch kind := in.take(1); kind {
		case attemptEntry:
			attempt := readAttempt(&in)
			journal.Attempts = append(journal.Attempts, attempt)
			journal.Round++
			if journal.Ending == "" {
				journal.Ending = attempt.Verdict
			}
		case restartMark:
			journal.Round, journal.Ending = 0, ""
		default:
			if journal.Ending = endings[kind]; journal.Ending == "" {
				return journal, errCorrupt
			}
		}
	}
	return journal, err
}
