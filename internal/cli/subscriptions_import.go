package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/cli/subscriptionfile"
)

// importCalls is how many calls an import has under way at once.
const importCalls = 32

type importSubscriptions struct {
	File   string `arg:"" help:"JSON Lines, a JSON array, or CSV with a header. - is standard input."`
	DryRun bool   `help:"Check every row, and create nothing."`
	format
}

func (importSubscriptions) Help() string {
	return `Each row has tenant and url, and any other field of a subscription, such as id, secret, event_types and signing. In CSV a column such as headers.X-Key or auth.type sets part of an object.

Nothing is created unless every row is good. The command is safe to repeat, since a row without an id gets one from its tenant and URL.

Example:

	pombo subscriptions import endpoints.csv --dry-run`
}

// importResult counts a file's rows.
type importResult struct {
	New           int      `json:"new"`
	Existing      int      `json:"existing"`
	WithoutSecret int      `json:"without_secret"` // of the new ones
	Created       int      `json:"created"`
	Bad           []badRow `json:"bad"`
}

type badRow struct {
	Line   int    `json:"line"`
	Detail string `json:"detail"`
}

type importRow struct {
	subscriptionfile.Row
	check client.SubscriptionCheck
}

func (c importSubscriptions) Run(ctx context.Context, term terminal, parent *subscriptionsCommand) error {
	rows, err := c.read(term, parent.Tenant)
	if err != nil {
		return err
	}
	service, err := parent.connect() // with the client's default retries, which outlast a restart
	if err != nil {
		return err
	}
	defer service.Close()
	if err := checkRows(ctx, term, service, rows); err != nil {
		return fmt.Errorf("%w; nothing was created", err)
	}
	result, fresh := tallyRows(rows)
	if len(result.Bad) > 0 {
		err = fmt.Errorf("%d of %s cannot be imported, so nothing was created", len(result.Bad), count(len(rows), "row"))
	} else if !c.DryRun {
		result.Created, err = createRows(ctx, term, service, fresh)
	}
	if c.JSON {
		return errors.Join(err, term.printJSON(result))
	}
	c.report(term, result, err)
	return err
}

func (c importSubscriptions) read(term terminal, onlyTenant string) (rows []*importRow, err error) {
	file, err := term.open(c.File)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	saved, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	read, err := subscriptionfile.Read(saved)
	for _, row := range read {
		if row.Err == nil && onlyTenant != "" && row.Tenant != onlyTenant {
			row.Err = fmt.Errorf("tenant: is %s, but --tenant or POMBO_TENANT is %s; unset that to import for many tenants", row.Tenant, onlyTenant)
		}
		rows = append(rows, &importRow{Row: row})
	}
	return rows, err
}

// checkRows gives each row the service's verdict. Only an error that is no row's fault ends it.
func checkRows(ctx context.Context, term terminal, service *client.Client, rows []*importRow) error {
	_, err := eachRow(ctx, term, "checked", rows, func(ctx context.Context, row *importRow) (err error) {
		if row.Err == nil {
			row.check, err = service.Tenant(row.Tenant).CheckSubscription(ctx, row.Subscription)
		}
		refusal, refused := errors.AsType[*client.Error](err)
		if refused && (errors.Is(err, client.ErrInvalid) || errors.Is(err, client.ErrConflict) || errors.Is(err, client.ErrTooLarge)) {
			row.Err, err = errors.New(refusal.Detail), nil
		}
		return err
	})
	return err
}

// tallyRows also refuses the rows past a tenant's limit, since the service has judged each one alone.
func tallyRows(rows []*importRow) (result importResult, fresh []*importRow) {
	added := map[string]int{}
	for _, row := range rows {
		if row.Err == nil && row.check.New && added[row.Tenant] >= row.check.Spare {
			row.Err = fmt.Errorf("tenant %s has room for %s, and earlier rows use that up; raise --max-subscriptions", row.Tenant, count(row.check.Spare, "more subscription"))
		}
		switch {
		case row.Err != nil:
			result.Bad = append(result.Bad, badRow{row.Line, row.Err.Error()})
		case !row.check.New:
			result.Existing++
		default:
			added[row.Tenant]++
			result.New++
			if fresh = append(fresh, row); row.Subscription.Secret == "" {
				result.WithoutSecret++
			}
		}
	}
	return result, fresh
}

func createRows(ctx context.Context, term terminal, service *client.Client, rows []*importRow) (int, error) {
	created, err := eachRow(ctx, term, "created", rows, func(ctx context.Context, row *importRow) error {
		_, err := service.Tenant(row.Tenant).Subscribe(ctx, row.Subscription)
		return err
	})
	if err != nil {
		err = fmt.Errorf("%w; at least %d of %d were created, and the same command creates the rest", err, created, len(rows))
	}
	return created, err
}

// eachRow makes a call for each row, several at once, until one fails. It returns how many succeeded.
func eachRow(ctx context.Context, term terminal, deed string, rows []*importRow, call func(context.Context, *importRow) error) (done int, err error) {
	var mutex sync.Mutex
	bar := term.progress(int64(len(rows)))
	defer bar.clear()
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(importCalls)
	for _, row := range rows {
		calls.Go(func() error { // once ctx has ended, each call fails unsent
			if err := call(ctx, row); err != nil {
				return fmt.Errorf("line %d: %w", row.Line, err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			done++
			bar.show(int64(done), "%s %s", deed, count(done, "row"))
			return nil
		})
	}
	err = calls.Wait()
	return done, err
}

func (c importSubscriptions) report(term terminal, result importResult, err error) {
	for _, row := range result.Bad {
		term.printf("line %d: %s", row.Line, row.Detail)
	}
	switch {
	case err != nil:
		return
	case c.DryRun:
		term.printf("Would create %s; %d already there.", count(result.New, "subscription"), result.Existing)
	default:
		term.printf("Created %s; %d already there.", count(result.Created, "subscription"), result.Existing)
	}
	if result.WithoutSecret > 0 {
		term.notef("The file has no secret for %d of them. Each gets a new one, which its endpoint does not know.", result.WithoutSecret)
	}
}
