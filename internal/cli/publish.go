package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/cli/eventfile"
	"github.com/pombo/pombo/internal/input"
)

type publishCommand struct {
	File string `arg:"" help:"A JSON array, or JSON values in a row (JSON Lines, or pretty-printed). - is standard input."`
	tenantFlags
	Type     string `placeholder:"TYPE" help:"Take each value as the data of an event of this type."`
	Skip     uint   `placeholder:"N" help:"Leave out the first N events, to go on after a failure."`
	IDPrefix string `placeholder:"TEXT" help:"Give the Nth event the id TEXT_N unless it has one, so that the file is safe to publish again. Random by default."`
	format
}

func (publishCommand) Help() string {
	return `Each value is an event: {"type": ..., "data": ...}, and optionally id, timestamp, ordering_key, tags and deliver_at. Events are published in order, in batches. After a bad one nothing more is published, and the error says how far it got.

Examples:

	pombo publish --tenant acme events.jsonl
	echo '{"invoice": 1042}' | pombo publish --tenant acme --type invoice.paid -`
}

func (c publishCommand) Validate() error {
	if c.Type != "" {
		if err := input.EventType.Check("--type", c.Type); err != nil {
			return err
		}
	}
	if c.IDPrefix != "" {
		return input.ID.Check("--id-prefix", c.IDPrefix)
	}
	return nil
}

func (c publishCommand) Run(ctx context.Context, term terminal) error {
	tenant, err := c.tenant() // with the client's default retries, which outlast a restart
	if err != nil {
		return err
	}
	file, err := term.open(c.File)
	if err != nil {
		return err
	}
	defer file.Close()

	size := sizeOf(file)
	source, bar := &countingReader{reader: file}, term.progress(size)
	upload := upload{tenant: tenant, skip: int(c.Skip), idPrefix: cmp.Or(c.IDPrefix, client.NewEventID()), live: size == 0}
	upload.onProgress = func() { bar.show(source.count.Load(), "%s", count(upload.Published, "event")) }
	err = upload.run(ctx, eventfile.Read(source, c.Type))
	bar.clear()

	if err == nil && upload.seen == 0 {
		return fmt.Errorf("%s holds no events", c.name())
	}
	if c.JSON { // after a failure too
		err = cmp.Or(err, term.printJSON(upload.tally))
	}
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w; %s", c.name(), err, upload.account())
	case c.JSON:
	case upload.Published == 1:
		term.printf("Published event %s, with %s.", upload.LastID, count(upload.Deliveries, "delivery"))
	default:
		term.printf("Published %s, with %s.", count(upload.Published, "event"), count(upload.Deliveries, "delivery"))
	}
	return nil
}

func (c publishCommand) name() string {
	if c.File == "-" {
		return "standard input"
	}
	return c.File
}

// sizeOf returns 0 for a stream.
func sizeOf(source io.Reader) int64 {
	if file, ok := source.(interface{ Stat() (os.FileInfo, error) }); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}

type countingReader struct {
	reader io.Reader
	count  atomic.Int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	c.count.Add(int64(n))
	return n, err
}
