package webhook

import (
	"encoding/binary"
	"slices"
	"time"
)

// Attempt is one HTTP request of a delivery.
type Attempt struct {
	StartedAt    time.Time
	Duration     time.Duration
	StatusCode   int // zero if there was no response
	Error        string
	Location     string
	ResponseBody string
	Version      int64 // of the subscription whose settings it used; zero in format 1
	Batch        int   // how many events shared the request; zero unless the subscription sends batches
}

// WithoutResponse returns the attempt less what the endpoint said, which may quote the event.
func (a Attempt) WithoutResponse() Attempt {
	a.Location, a.ResponseBody = "", ""
	return a
}

// AttemptLog is a delivery's attempts, oldest first, as varints and
// length-prefixed strings. A success takes about 15 bytes.
type AttemptLog []byte

// Add returns the log with one more attempt.
func (log AttemptLog) Add(a Attempt) AttemptLog {
	log = slices.Grow(slices.Clip(log), 24)
	for _, number := range [...]int64{a.StartedAt.UnixMilli(), a.Duration.Milliseconds(), int64(a.StatusCode), a.Version, int64(a.Batch)} {
		log = binary.AppendUvarint(log, uint64(number))
	}
	for _, text := range [...]string{a.Error, a.Location, a.ResponseBody} {
		log = append(binary.AppendUvarint(log, uint64(len(text))), text...)
	}
	return log
}

// All decodes the log.
func (log AttemptLog) All() (attempts []Attempt, err error) {
	number := func() int64 {
		value, length := binary.Uvarint(log)
		if length <= 0 {
			log, err = nil, ErrDamaged
			return 0
		}
		log = log[length:]
		return int64(value)
	}
	text := func() string {
		length := number()
		if length < 0 || length > int64(len(log)) {
			log, err = nil, ErrDamaged
			return ""
		}
		value := string(log[:length])
		log = log[length:]
		return value
	}
	for len(log) > 0 {
		attempts = append(attempts, Attempt{
			StartedAt: time.UnixMilli(number()).UTC(), Duration: time.Duration(number()) * time.Millisecond, StatusCode: int(number()),
			Version: number(), Batch: int(number()), Error: text(), Location: text(), ResponseBody: text(),
		})
	}
	return attempts, err
}

// WithoutResponses returns the log as it is kept once its event is erased.
func (log AttemptLog) WithoutResponses() (cleaned AttemptLog) {
	attempts, _ := log.All() // what cannot be decoded is erased with the rest
	for _, a := range attempts {
		cleaned = cleaned.Add(a.WithoutResponse())
	}
	return cleaned
}
