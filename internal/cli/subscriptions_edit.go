package cli

import (
	"cmp"
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"strings"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
)

// subscriptionFlags are nil where they were not given, and empty to clear a setting. The lists are not
// pointers, because the parser keeps only the last of a repeated flag in a pointer to a list.
type subscriptionFlags struct {
	Description *string  `placeholder:"TEXT" help:"What it is for."`
	EventTypes  []string `placeholder:"TYPE,..." help:"The types that it wants: names, or patterns such as invoice.*. All by default."`
	shapeFlags
	Header   []string `short:"H" sep:"none" placeholder:"'NAME: VALUE'" help:"A header for each request. Repeat the flag for more."`
	Metadata []string `sep:"none" placeholder:"NAME=VALUE" help:"A note of your own. Repeat the flag for more."`
	settingFlags
	Signing   []string        `placeholder:"PROFILE,..." help:"The signing profiles; see pombo signing-profiles."`
	Batch     *int            `placeholder:"N" help:"Send up to this many events in one request."`
	BatchWait *input.Duration `placeholder:"1s" help:"With --batch: how long an event may wait for others."`
	authFlags
	tlsFlags
}

// shapeFlags are the settings that a preview can try.
type shapeFlags struct {
	Filter    *string      `placeholder:"CEL" help:"Only events that pass this, such as 'data.amount > 100'."`
	Body      *client.Body `enum:"envelope,raw,cloudevents,slack,teams,discord" placeholder:"envelope" help:"One of ${enum}. raw is the data alone."`
	Transform *string      `placeholder:"CEL" help:"Its value is the body, or the text of a chat message."`
}

func (f subscriptionFlags) change(term terminal) (client.SubscriptionChange, error) {
	headers, headersErr := pairs("--header", f.Header, ":")
	metadata, metadataErr := pairs("--metadata", f.Metadata, "=")
	auth, authErr := f.auth(term)
	tls, tlsErr := f.tls(term)
	change := client.SubscriptionChange{
		Description: f.Description, Filter: f.Filter, Body: f.Body, Transform: f.Transform,
		Headers: headers, Metadata: metadata, Auth: auth, TLS: tls,
	}
	if f.EventTypes != nil {
		change.EventTypes = new(trimEach(f.EventTypes))
	}
	if f.Signing != nil {
		change.Signing = new(append([]string(nil), trimEach(f.Signing)...)) // nil, for none, means the default
	}
	if f.Batch != nil {
		change.Batch = &client.Batch{MaxEvents: *f.Batch, MaxWait: client.Duration(valueOf(f.BatchWait))}
	} else if f.BatchWait != nil {
		return change, errors.New("--batch-wait: needs --batch too")
	}
	settingsErr := f.addTo(&change)
	return change, errors.Join(headersErr, metadataErr, authErr, tlsErr, settingsErr)
}

// pairs returns nil for a flag that was not given. Its errors quote no value, which may be a secret.
func pairs(flag string, given []string, separator string) (*map[string]string, error) {
	if len(given) == 0 {
		return nil, nil
	}
	values := map[string]string{}
	for _, pair := range given {
		name, value, found := strings.Cut(pair, separator)
		name = strings.TrimSpace(name)
		switch _, twice := values[name]; {
		case pair == "":
		case !found:
			return nil, fmt.Errorf("%s: give NAME%sVALUE", flag, separator)
		case twice:
			return nil, fmt.Errorf("%s: %s is given twice; give it once", flag, name)
		default:
			values[name] = strings.TrimSpace(value)
		}
	}
	return &values, nil
}

type createSubscription struct {
	Endpoint string `arg:"" help:"The URL to send events to."`
	ID       string `placeholder:"ID" help:"An id of your own, which makes the command safe to repeat."`
	ownSecret
	Paused bool `help:"Start paused."`
	subscriptionFlags
	format
}

func (c createSubscription) Run(ctx context.Context, term terminal, tenant client.Tenant) error {
	given, err := c.change(term)
	secret, secretErr := c.secret(term)
	settings, settingsErr := json.Marshal(given) // a change names its settings as a new subscription does
	draft := client.NewSubscription{URL: c.Endpoint, ID: c.ID, Secret: secret, WeakSecret: c.WeakSecret, Paused: c.Paused}
	if err := cmp.Or(err, secretErr, settingsErr, json.Unmarshal(settings, &draft)); err != nil {
		return err
	}
	return c.showSubscription(term)(tenant.Subscribe(ctx, draft))
}

type updateSubscription struct {
	oneSubscription
	Endpoint *string `placeholder:"URL" help:"The URL to send events to. Another origin needs its headers, auth and TLS given again."`
	subscriptionFlags
}

func (updateSubscription) Help() string {
	return `A list, the headers, the metadata, the batch, the auth and the TLS settings are each replaced whole. An empty value clears a setting, and 0 returns a number or the timeout to its default.

Example:

	pombo subscriptions update --tenant acme billing --rate-limit 50 --filter ''`
}

func (c updateSubscription) Run(ctx context.Context, term terminal, tenant client.Tenant, parent *subscriptionsCommand) error {
	change, err := c.change(term)
	if err != nil {
		return err
	}
	if change.URL = c.Endpoint; change == (client.SubscriptionChange{}) {
		return errors.New("give a setting to change, such as --endpoint for its URL (--url is pombo's own); see pombo subscriptions update --help")
	}
	if parent.URL != "" && c.Endpoint == nil {
		if err := checkIsPombo(ctx, parent.URL); err != nil {
			return err
		}
	}
	return c.showSubscription(term)(tenant.UpdateSubscription(ctx, c.ID, change))
}

// checkIsPombo keeps the API key from being sent to a customer's endpoint that was given as --url by mistake.
func checkIsPombo(ctx context.Context, url string) error {
	stranger, err := client.New(url, "none", briefly)
	if err != nil {
		return err
	}
	_, err = stranger.Tenant("any").Subscription(ctx, "any")
	if errors.Is(err, client.ErrUnauthorized) && strings.Contains(err.Error(), "key or token") {
		return nil
	}
	if client.Temporary(err) {
		return err
	}
	return errors.New("--url does not answer as pombo does, so the key was not sent; to change the subscription's URL, use --endpoint")
}

func valueOf[T any](pointer *T) T { return *cmp.Or(pointer, new(T)) }

// trimEach drops the spaces around each text. Its result is never nil.
func trimEach(texts []string) []string {
	trimmed := make([]string, len(texts))
	for i, text := range texts {
		trimmed[i] = strings.TrimSpace(text)
	}
	return trimmed
}
