package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/input"
)

// defaultURL is where serve listens unless it is told otherwise.
const defaultURL = "http://127.0.0.1:8080"

// connection is the flags with which a command reaches the API.
type connection struct {
	URL     string      `group:"connect" env:"POMBO_URL" placeholder:"URL" help:"The service's URL. By default, that of the service in the data directory."`
	APIKey  string      `group:"connect" env:"POMBO_API_KEY" placeholder:"KEY" help:"An API key or a tenant's token. By default, the key in the data directory."`
	DataDir datadir.Dir `group:"connect" env:"POMBO_DATA_DIR" default:"${data_dir}" help:"Where to find the local service and its key."`
}

// ProvideClient lets the Run method of a command that has these flags take a *client.Client.
func (c connection) ProvideClient() (*client.Client, error) { return c.connect(briefly) }

// briefly retries only twice, so that a person is not kept waiting for a service that is down.
var briefly = client.WithRetries(2)

func (c connection) connect(options ...client.Option) (*client.Client, error) {
	url, key, err := c.locate()
	if err != nil {
		return nil, err
	}
	return client.New(url, key, options...)
}

// locate fills in what was not given from the data directory. The
// directory's key is sent only to the directory's own service.
func (c connection) locate() (url, key string, err error) {
	local := c.DataDir.URL()
	url = strings.TrimRight(strings.TrimSpace(c.URL), "/")
	switch {
	case c.APIKey != "":
		return cmp.Or(url, local, defaultURL), c.APIKey, nil
	case url != "" && url != local:
		return "", "", errors.New("--url needs --api-key (or POMBO_API_KEY) too")
	case local == "":
		return "", "", fmt.Errorf("no pombo is running in %s; start one with pombo serve, or give --data-dir, or --url and --api-key", c.DataDir)
	}
	keys, err := c.DataDir.Keys()
	if err == nil && keys.API == "" {
		err = fmt.Errorf("the pombo in %s was started with a key of your own; give it as --api-key (or POMBO_API_KEY)", c.DataDir)
	}
	return local, keys.API, err
}

// tenantFlags is the flags of a command that concerns one tenant.
type tenantFlags struct {
	Tenant string `short:"t" required:"" env:"POMBO_TENANT" placeholder:"ID" help:"The customer's id."`
	connection
}

// ProvideTenant lets the Run method of a command that has these flags take a client.Tenant.
func (f tenantFlags) ProvideTenant() (client.Tenant, error) { return f.tenant(briefly) }

func (f tenantFlags) tenant(options ...client.Option) (client.Tenant, error) {
	if err := input.Tenant.Check("--tenant", f.Tenant); err != nil {
		return client.Tenant{}, err
	}
	c, err := f.connect(options...)
	if err != nil {
		return client.Tenant{}, err
	}
	return c.Tenant(f.Tenant), nil
}
