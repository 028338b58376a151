package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/pombo/pombo/receiverkit/inbox"
)

type listCommand struct {
	Status inbox.Status `enum:",pending,done,failed" default:"" help:"Only events that are pending, done or failed."`
	Limit  uint32       `default:"100" help:"How many to list."`
}

func (c listCommand) Run(ctx context.Context, db *database) error {
	entries, err := db.inbox.List(ctx, inbox.Filter{Status: c.Status, Limit: int(c.Limit)})
	if err != nil {
		return err
	}
	table := newTable()
	fmt.Fprintln(table, "ID\tSOURCE\tTENANT\tTYPE\tSTATUS\tATTEMPTS\tRECEIVED")
	for _, e := range entries {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d\t%s\n",
			e.ID, e.Source, e.Tenant, e.Type, e.Status, e.Attempts, e.ReceivedAt.Format(time.RFC3339))
	}
	return table.Flush()
}

type showCommand struct {
	ID string `arg:"" help:"The event's id, or its key."`
}

// Run quotes what came from outside, which may hold terminal escapes.
func (c showCommand) Run(ctx context.Context, db *database) error {
	e, err := db.inbox.Get(ctx, c.ID)
	if err != nil {
		return err
	}
	table := newTable()
	fmt.Fprintf(table, "key\t%s\ntype\t%s\nstatus\t%s\nattempts\t%d\n", e.Key(), e.Type, e.Status, e.Attempts)
	if !e.NextAttempt.IsZero() {
		fmt.Fprintf(table, "next attempt\t%s\n", e.NextAttempt.Format(time.RFC3339))
	}
	if e.LastError != "" {
		fmt.Fprintf(table, "last error\t%q\n", e.LastError)
	}
	for _, name := range slices.Sorted(maps.Keys(e.Header)) {
		fmt.Fprintf(table, "%s\t%q\n", name, e.Header[name])
	}
	fmt.Fprintf(table, "body\t%q\n", e.Body)
	return table.Flush()
}

type reprocessCommand struct {
	ID string `arg:"" help:"The event's id, or its key."`
}

func (c reprocessCommand) Run(ctx context.Context, db *database) error {
	if err := db.inbox.Reprocess(ctx, c.ID); err != nil {
		return err
	}
	_, err := fmt.Println("queued", c.ID)
	return err
}

func newTable() *tabwriter.Writer {
	return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
}
