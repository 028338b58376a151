package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/cli/eventfile"
)

// interruptGrace lets the batch under way finish, so that its outcome is known.
const interruptGrace = 5 * time.Second

var errInterrupted = errors.New("interrupted")

// tally is how far an upload has come. Events that were skipped are not in it.
type tally struct {
	Published  int    `json:"published"`
	Deliveries int    `json:"deliveries"`
	LastID     string `json:"last_id,omitzero"`
	LastLine   int    `json:"last_line,omitzero"` // on which the last published event starts
	InDoubt    int    `json:"in_doubt"`           // events after those that may or may not be stored
}

// upload publishes a file's events in order, one batch at a time, so that what has been
// published is always the file up to some event.
type upload struct {
	tenant     client.Tenant
	skip       int
	idPrefix   string
	live       bool // the events may trickle in
	onProgress func()

	tally
	seen      int
	batchSize int
}

func (u *upload) run(ctx context.Context, entries iter.Seq2[eventfile.Entry, error]) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	u.batchSize = client.MaxBatchEvents
	batches := inBatches(ctx, entries, u.live)
	for {
		select {
		case <-ctx.Done():
			return errInterrupted
		case next, more := <-batches:
			if !more {
				return nil
			}
			if err := cmp.Or(next.err, u.publish(ctx, u.number(next.entries))); err != nil {
				return err
			}
		}
	}
}

// number gives ids to the entries that lack one, and drops those that are to be skipped.
func (u *upload) number(entries []eventfile.Entry) []eventfile.Entry {
	skipped := min(max(u.skip-u.seen, 0), len(entries))
	for i := range entries {
		if u.seen++; entries[i].ID == "" {
			entries[i].ID = u.idPrefix + "_" + strconv.Itoa(u.seen)
		}
	}
	return entries[skipped:]
}

// publish makes its batches smaller for as long as the service finds them too large, as it does
// when each event has many deliveries.
func (u *upload) publish(ctx context.Context, entries []eventfile.Entry) error {
	for len(entries) > 0 {
		if ctx.Err() != nil {
			return errInterrupted
		}
		some := entries[:min(len(entries), u.batchSize)]
		err := u.send(ctx, some)
		if fault := faultIn(some, err); fault != nil {
			return fault
		}
		switch {
		case err == nil:
			entries = entries[len(some):]
		case errors.Is(err, client.ErrTooLarge) && u.InDoubt == 0:
			u.batchSize = len(some) / 2
		default:
			return err
		}
	}
	return nil
}

func (u *upload) send(interrupt context.Context, entries []eventfile.Entry) error {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(interrupt))
	defer cancel(nil)
	defer context.AfterFunc(interrupt, func() { time.AfterFunc(interruptGrace, func() { cancel(errInterrupted) }) })()

	events := make([]client.Event, len(entries))
	for i, entry := range entries {
		events[i] = entry.Event
	}
	receipts, err := u.tenant.PublishBatch(ctx, events)
	if errors.Is(err, client.ErrInDoubt) {
		u.InDoubt = len(entries)
	}
	if err != nil {
		return err
	}
	for i, receipt := range receipts {
		u.Published, u.Deliveries = u.Published+1, u.Deliveries+receipt.Deliveries
		u.LastID, u.LastLine = receipt.ID, entries[i].Line
	}
	u.onProgress()
	return nil
}

var blamedEvent = regexp.MustCompile(`(?s)^events\[(\d+)\][.: ]*(.*)`)

// faultIn turns a refusal that blames one event of a batch into a fault on its line.
func faultIn(entries []eventfile.Entry, err error) *eventfile.Fault {
	refusal, ok := errors.AsType[*client.Error](err)
	if !ok {
		return nil
	}
	if blame := blamedEvent.FindStringSubmatch(refusal.Detail); blame != nil {
		if i, err := strconv.Atoi(blame[1]); err == nil && i < len(entries) {
			return &eventfile.Fault{Line: entries[i].Line, Err: errors.New(blame[2])}
		}
	}
	if len(entries) == 1 && errors.Is(err, client.ErrTooLarge) {
		return &eventfile.Fault{Line: entries[0].Line, Err: err}
	}
	return nil
}

// account says exactly what an upload that failed has published, and how to go on.
func (u *upload) account() string {
	published := fmt.Sprintf("published %s, up to the one on line %d", count(u.Published, "event"), u.LastLine)
	doubt := fmt.Sprintf("%s may or may not be stored", count(u.InDoubt, "event"))
	goOn := fmt.Sprintf("to go on with no repeats, add --skip %d", u.skip+u.Published)
	switch {
	case u.InDoubt > 0 && u.Published > 0:
		return fmt.Sprintf("%s; the next %s; %s --id-prefix %s", published, doubt, goOn, u.idPrefix)
	case u.InDoubt > 0:
		return fmt.Sprintf("the first %s; %s --id-prefix %s", doubt, goOn, u.idPrefix)
	case u.Published > 0:
		return fmt.Sprintf("%s, and none after; %s", published, goOn)
	default:
		return "nothing was published"
	}
}
