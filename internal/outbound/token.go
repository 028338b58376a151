package outbound

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2/clientcredentials"
)

const (
	mostTokens           = 1 << 15
	longestTokenLifetime = time.Hour
	assumedTokenLifetime = 5 * time.Minute // when the token endpoint names none
	renewalRetryWait     = 5 * time.Second
)

// A tokenKey is all that must be equal for two requests to share a token.
type tokenKey struct {
	tenant, owner                     string
	url, id, secret, audience, scopes string
	tls                               TLS
}

// A tokenSource keeps one subscription's OAuth2 token. The library's own source cannot be told of a
// 401, and makes every request wait while it renews.
type tokenSource struct {
	sender *Sender
	config *clientcredentials.Config // which remembers how the server takes the client's secret
	now    func() time.Time

	mu       sync.Mutex
	token    token
	fetching *fetch
}

type token struct {
	authorization    string
	renewAt, expires time.Time
}

// A fetch is one request for a token, shared by all who wait for it.
type fetch struct {
	done    chan struct{}
	token   token
	failure Reply
}

func (s *Sender) sendWithToken(ctx context.Context, request Request) Reply {
	source := s.tokenSourceFor(request)
	send := func(rejected string) (reply Reply, authorization string) {
		started := time.Now()
		if authorization, reply = source.get(ctx, request, rejected); authorization == "" {
			return reply.since(started), ""
		}
		return s.send(ctx, request, authorization), authorization
	}
	reply, authorization := send("")
	if reply.Status != http.StatusUnauthorized {
		return reply
	}
	// The token may have been revoked, so a 401 counts only once a new one has got it too.
	again, _ := send(authorization)
	return again.after(reply)
}

func (s *Sender) tokenSourceFor(request Request) *tokenSource {
	auth := request.Auth
	key := tokenKey{
		request.Tenant, request.Owner,
		auth.TokenURL, auth.ClientID, auth.ClientSecret, auth.Audience, strings.Join(auth.Scopes, " "), request.TLS,
	}
	if source, ok := s.tokens.get(key); ok {
		return source
	}
	config := &clientcredentials.Config{TokenURL: auth.TokenURL, ClientID: auth.ClientID, ClientSecret: auth.ClientSecret, Scopes: slices.Clone(auth.Scopes)}
	if auth.Audience != "" {
		config.EndpointParams = map[string][]string{"audience": {auth.Audience}}
	}
	return s.tokens.add(key, &tokenSource{sender: s, config: config, now: time.Now})
}

// get returns an Authorization header, or else why there is none. It drops the token first if that
// is the one that the endpoint has rejected.
func (ts *tokenSource) get(ctx context.Context, request Request, rejected string) (string, Reply) {
	ts.mu.Lock()
	if ts.token.authorization == rejected {
		ts.token = token{}
	}
	current, now := ts.token, ts.now()
	if ts.fetching == nil && !now.Before(current.renewAt) {
		ts.fetching = &fetch{done: make(chan struct{})}
		// The renewal may outlast this request, so it takes no part of it that its caller could change.
		header := http.Header{"User-Agent": slices.Clone(request.Header["User-Agent"])}
		go ts.renew(ts.fetching, Request{Tenant: request.Tenant, Header: header, TLS: request.TLS, Timeout: request.Timeout})
	}
	pending := ts.fetching
	ts.mu.Unlock()
	if now.Before(current.expires) {
		return current.authorization, Reply{}
	}

	select {
	case <-pending.done:
		return pending.token.authorization, pending.failure
	case <-ctx.Done():
		return "", tokenFailure(failure(ctx.Err(), request.Timeout))
	}
}

// renew belongs to no request's context, since others may still be waiting when that one gives up.
func (ts *tokenSource) renew(f *fetch, request Request) {
	ctx, cancel := context.WithTimeout(context.Background(), request.Timeout)
	defer cancel()
	asked := ts.now()
	authorization, lifetime, failure := ts.sender.fetchToken(ctx, ts.config, request)

	ts.mu.Lock()
	defer ts.mu.Unlock()
	if authorization != "" {
		// A token is put aside a little before it expires, so that it is still good when it arrives.
		f.token = token{authorization, asked.Add(lifetime * 3 / 4), asked.Add(lifetime - min(lifetime/10, 10*time.Second))}
		ts.token = f.token
	} else if retry := ts.now().Add(renewalRetryWait); retry.Before(ts.token.expires) {
		ts.token.renewAt = retry
	} else {
		ts.token.renewAt = ts.token.expires
	}
	f.failure, ts.fetching = failure, nil
	close(f.done)
}
