package bench

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

type relayCommand struct {
	Listen string `default:"127.0.0.1:8080" help:"The loopback address to serve on."`
	CAFile string `name:"ca-file" placeholder:"FILE" help:"The certificate to trust, for HTTPS endpoints."`
}

// Run serves until ctx ends.
func (cmd relayCommand) Run(ctx context.Context, c console) error {
	if err := requireLoopback("http://" + cmd.Listen); err != nil {
		return err
	}
	var trust *tls.Config
	var err error
	if cmd.CAFile != "" {
		if trust, err = trusting(cmd.CAFile); err != nil {
			return err
		}
	}
	listener, err := net.Listen("tcp", cmd.Listen)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.progress, "The relay is at http://%s\n", listener.Addr())

	server := &http.Server{Handler: newRelay(trust)}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// A relay is the yardstick: the least that a webhook sender can do. It parses,
// signs and posts each event with net/http, and stores, queues and retries
// nothing. Any change to its work changes every ratio measured against it.
type relay struct {
	client *http.Client
	slots  chan struct{} // one for each request in flight

	mu           sync.RWMutex
	urlsByTenant map[string][]string
}

func newRelay(trust *tls.Config) http.Handler {
	r := &relay{client: newClient(trust), slots: make(chan struct{}, 256), urlsByTenant: map[string][]string{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/tenants/{tenant}/subscriptions", r.subscribe)
	mux.HandleFunc("POST /v1/tenants/{tenant}/events", r.publish)
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusOK) })
	return mux
}

func (r *relay) subscribe(w http.ResponseWriter, req *http.Request) {
	sub, err := decodeBody[subscription](req)
	if err == nil {
		err = requireLoopback(sub.URL)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	tenant := req.PathValue("tenant")
	r.mu.Lock()
	defer r.mu.Unlock()
	r.urlsByTenant[tenant] = append(r.urlsByTenant[tenant], sub.URL)
	w.WriteHeader(http.StatusCreated)
}

type relayedEvent struct {
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

func (r *relay) publish(w http.ResponseWriter, req *http.Request) {
	e, err := decodeBody[relayedEvent](req)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	body := fmt.Appendf(nil, `{"type":%q,"data":%s}`, e.Type, e.Data)
	r.mu.RLock()
	urls := r.urlsByTenant[req.PathValue("tenant")]
	r.mu.RUnlock()
	for _, url := range urls {
		r.slots <- struct{}{}
		go func() {
			r.send(url, body)
			<-r.slots
		}()
	}
	w.WriteHeader(http.StatusAccepted)
}

// send drops a delivery that fails: the run reports it as missing.
func (r *relay) send(url string, body []byte) {
	now := time.Now().Unix()
	mac := hmac.New(sha256.New, []byte("relay"))
	fmt.Fprintf(mac, "%d.", now)
	mac.Write(body)

	req, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Signature", fmt.Sprintf("t=%d,v1=%x", now, mac.Sum(nil)))
	resp, err := r.client.Do(req)
	if err != nil {
		return
	}
	defer resp.Body.Close()
	_, _ = io.Copy(io.Discard, resp.Body) // Only a drained connection is reused.
}

func decodeBody[T any](req *http.Request) (T, error) {
	var value T
	body, err := readBody(req)
	if err != nil {
		return value, err
	}
	err = json.Unmarshal(body, &value)
	return value, err
}
