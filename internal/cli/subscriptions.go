package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/alecthomas/kong"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
)

type subscriptionsCommand struct {
	optionalTenant
	List    listSubscriptions   `cmd:"" default:"withargs" help:"List subscriptions. This is the default."`
	Create  createSubscription  `cmd:"" help:"Create a subscription, and show its secret."`
	Get     getSubscription     `cmd:"" help:"Show a subscription and its health."`
	Update  updateSubscription  `cmd:"" help:"Change the settings that are given."`
	Delete  deleteSubscription  `cmd:"" help:"Delete a subscription, and cancel its pending deliveries."`
	Pause   pauseSubscription   `cmd:"" help:"Make its deliveries wait until it is resumed."`
	Resume  resumeSubscription  `cmd:"" help:"Make a paused or disabled subscription active, and close its breaker."`
	Test    testSubscription    `cmd:"" help:"Send a sample event now, once. Fails unless the endpoint takes it."`
	Preview previewSubscription `cmd:"" help:"Show what it would get for an event, and send nothing."`
	Secret  showSecret          `cmd:"" help:"Print the signing secret."`
	Rotate  rotateSecret        `cmd:"" help:"Replace the signing secret, and print the new one."`
	Import  importSubscriptions `cmd:"" help:"Create the subscriptions of many tenants from a JSON Lines or CSV file."`
}

func (subscriptionsCommand) Help() string {
	return `Examples:

	pombo subscriptions create --tenant acme https://acme.example/webhooks --id billing --event-types 'invoice.*'
	pombo subscriptions --tenant acme
	pombo subscriptions test --tenant acme billing
	pombo subscriptions resume --tenant acme billing --replay-since 2d`
}

// Validate lets import alone do without a tenant, since its file names them.
func (c subscriptionsCommand) Validate(line *kong.Context) error {
	if line.Selected().Name == "import" {
		return nil
	}
	return c.require()
}

type listSubscriptions struct{ listing }

var subscriptionColumns = columns[client.Subscription]{
	"subscriptions", []string{"ID", "HEALTH", "PENDING", "EVENT TYPES", "URL"},
	func(s client.Subscription) []string {
		return []string{s.ID, string(s.Health.State), strconv.Itoa(s.Health.Pending), shortened(eventTypesOf(s)), s.URL}
	},
}

func eventTypesOf(s client.Subscription) string { return cmp.Or(join(s.EventTypes), "all") }

func (c listSubscriptions) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	return subscriptionColumns.list(term, c.listing, tenant.Subscriptions(ctx))
}

// oneSubscription is the arguments of a command that makes one call about a subscription.
type oneSubscription struct {
	ID string `arg:"" help:"The subscription's id."`
	format
}

// showSubscription returns a function that takes a call's results.
func (f format) showSubscription(term terminal) func(client.Subscription, error) error {
	return func(s client.Subscription, err error) error {
		if err != nil {
			return err
		}
		return show(term, f, s, describeSubscription)
	}
}

type getSubscription struct{ oneSubscription }

func (c getSubscription) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	return c.showSubscription(term)(tenant.Subscription(ctx, c.ID))
}

type deleteSubscription struct{ oneSubscription }

func (c deleteSubscription) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	if err := tenant.DeleteSubscription(ctx, c.ID); err != nil {
		return err
	}
	return c.confirm(term, "Deleted subscription", c.ID)
}

type pauseSubscription struct{ oneSubscription }

func (c pauseSubscription) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	return c.showSubscription(term)(tenant.Pause(ctx, c.ID))
}

type resumeSubscription struct {
	oneSubscription
	ReplaySince moment `placeholder:"TIME" help:"Also send what it has missed since this time, ahead of new events."`
}

func (c resumeSubscription) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	return c.showSubscription(term)(tenant.ResumeAndReplay(ctx, c.ID, c.ReplaySince.at))
}

type testSubscription struct {
	oneSubscription
	Type string `placeholder:"TYPE" help:"The sample's type. Its data is the catalogue's example, if there is one."`
}

func (c testSubscription) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	attempt, err := tenant.SendTest(ctx, c.ID, c.Type)
	if err == nil {
		err = show(term, c.format, attempt, describeAttempt)
	}
	if err != nil || attempt.Succeeded() {
		return err
	}
	if s, err := tenant.Subscription(ctx, c.ID); err != nil || slices.Contains(s.SuccessStatuses, attempt.StatusCode) {
		return err
	}
	return errors.New("the test failed: " + outcomeOf(attempt))
}

type showSecret struct {
	oneSubscription
	PublicKey bool `help:"Print the key that verifies the ed25519 profile instead."`
}

func (c showSecret) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	secret, err := tenant.Secret(ctx, c.ID)
	switch {
	case err != nil:
		return err
	case c.PublicKey && secret.PublicKey == "":
		return errors.New("--public-key: the subscription does not sign with the ed25519 profile")
	case c.PublicKey:
		return show(term, c.format, map[string]string{"public_key": secret.PublicKey}, func(t *table, _ map[string]string) { t.row(secret.PublicKey) })
	}
	return show(term, c.format, secret, describeSecret)
}

type rotateSecret struct {
	oneSubscription
	ownSecret
	Grace *input.Duration `placeholder:"24h" help:"How long the old secret signs too. 0s ends all older secrets now."`
}

func (c rotateSecret) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	given, err := c.secret(term)
	if err != nil {
		return err
	}
	secret, err := tenant.RotateSecret(ctx, c.ID, client.Rotation{Secret: given, WeakSecret: c.WeakSecret, Grace: (*client.Duration)(c.Grace)})
	if err != nil {
		return err
	}
	return show(term, c.format, secret, describeSecret)
}

// describeSecret gives the secret alone, for a shell to capture.
func describeSecret(t *table, s client.Secret) { t.row(s.Secret) }
