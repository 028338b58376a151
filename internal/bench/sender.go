package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

const (
	pomboDriver   = "pombo"
	outpostDriver = "outpost"

	eventType = "order.paid"
)

// A target is a running sender.
type target struct {
	Driver string `default:"pombo" enum:"pombo,outpost" help:"The API to speak: pombo (the relay's too) or outpost."`
	URL    string `default:"http://127.0.0.1:8080" help:"The sender's base URL, on loopback."`
	APIKey string `env:"POMBO_API_KEY" help:"The sender's API key."`
}

// A sender speaks one product's API.
type sender interface {
	subscribe(ctx context.Context, tenant string, subscriptions []subscription) error
	publish(ctx context.Context, tenant string, events []event) error
}

type subscription struct {
	URL       string `json:"url"`
	Ordered   bool   `json:"ordered,omitempty"`
	Filter    string `json:"filter,omitempty"`
	Transform string `json:"transform,omitempty"`
}

func newSender(t target, w workload, client *http.Client) (sender, error) {
	if err := requireLoopback(t.URL); err != nil {
		return nil, err
	}
	switch {
	case t.Driver == pomboDriver:
		return pombo{newAPI(client, t, "/v1")}, nil
	case w != w.plain():
		return nil, errors.New("--batch, --stored, --ordering-keys, --filters, --tags, --ids and --transform need --driver pombo")
	default:
		return outpost{newAPI(client, t, "/api/v1")}, nil
	}
}

// An api makes JSON calls with a bearer key.
type api struct {
	client       *http.Client
	baseURL, key string
}

func newAPI(client *http.Client, t target, prefix string) api {
	return api{client: client, baseURL: strings.TrimSuffix(t.URL, "/") + prefix, key: t.APIKey}
}

// call fails unless the reply is a 2xx.
func (a api) call(ctx context.Context, method, path string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, method, a.baseURL+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+a.key)
	req.Header.Set("Content-Type", "application/json")
	resp, err := a.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s: %.300s", method, req.URL.Path, resp.Status, bytes.TrimSpace(reply))
	}
	return err
}
