package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/pombo/pombo/client"
)

type usageCommand struct {
	optionalTenant
	Since day `placeholder:"DATE" help:"From this UTC day on: 2027-01-01, or 30d for thirty days ago."`
	Until day `placeholder:"DATE" help:"Up to this day, which is left out."`
	format
}

func (usageCommand) Help() string {
	return `Lists each UTC day, oldest first, for one tenant or else for all.

Example:

	pombo usage --since 2027-01-01 --until 2027-02-01 --json`
}

// day is a moment that may be a date too, which stands for its start in UTC.
type day struct{ moment }

func (d *day) UnmarshalText(text []byte) (err error) {
	if d.at, err = time.Parse(time.DateOnly, string(text)); err == nil {
		return nil
	}
	return d.moment.UnmarshalText(text)
}

var usageColumns = columns[client.Usage]{"usage", []string{"DATE", "TENANT", "EVENTS", "ATTEMPTS", "SUCCEEDED", "FAILED"}, func(u client.Usage) []string {
	return []string{u.Date, u.Tenant, fmt.Sprint(u.Events), fmt.Sprint(u.Attempts), fmt.Sprint(u.Succeeded), fmt.Sprint(u.Failed)}
}}

// Run lists every day, since a bill made from some of them would be wrong.
func (c usageCommand) Run(ctx context.Context, term terminal, service *client.Client) error {
	usage := service.Usage
	if c.Tenant != "" {
		usage = service.Tenant(c.Tenant).Usage
	}
	return usageColumns.list(term, listing{format: c.format}, usage(ctx, c.Since.at, c.Until.at))
}
