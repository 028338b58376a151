package outbound

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
)

const (
	mostSends     = 8 // for one request, however they are turned away
	refusalWait   = 20 * time.Millisecond
	tls12Interval = 10 * time.Minute // between tries of TLS 1.2 that make no difference
)

// send makes tries until one has an outcome that is the endpoint's own. net/http is given no way to
// rewind a body, so it resends nothing that it has written: every resend is decided here.
func (s *Sender) send(ctx context.Context, request Request, authorization string) Reply {
	started := time.Now()
	p, err := s.poolFor(request)
	if err == nil && s.config.Proxy != nil {
		err = s.checkBeforeProxy(ctx, request.Tenant, request.URL)
	}
	if err != nil {
		return failure(err, request.Timeout).since(started)
	}
	request.Header = completeHeader(request.Header, authorization)

	var (
		recorded  *Reply // the latest try that may have been read, with those before it
		fresh     bool   // use a connection that no other request has used
		askedOnce bool   // the one resend after a lost or misdirected connection is spent
		tryTLS12  bool
	)
	for sends := 1; ; sends++ {
		dialect := p.currentDialect()
		if tryTLS12 {
			dialect, fresh = overTLS12, true
		}
		t := p.try(ctx, &request, dialect, fresh)
		reply := t.reply.without(authorization).since(started)
		if tryTLS12 && ctx.Err() == nil {
			if p.concludeTLS12(); !t.wrote.Load() {
				return *recorded // The server has no TLS 1.2, so its first answer stands.
			}
		}
		if recorded != nil {
			reply = reply.after(*recorded)
		}

		switch {
		case reply.Status/100 == 2, ctx.Err() != nil, sends == mostSends, tryTLS12:
			return reply
		case t.demandsHTTP1():
			p.adopt(overHTTP1)
			continue
		case t.turnedAway():
			// A busy connection may turn it away again, and a server that refuses a new one needs time.
			if fresh {
				pause(ctx, refusalWait<<(sends-2))
			}
			fresh = sends > 1
			continue
		case !askedOnce && (t.lostReusedConnection() || reply.Status == http.StatusMisdirectedRequest):
			askedOnce, fresh = true, true
		case t.mayLackLateAuthentication():
			tryTLS12 = true
		default:
			return reply
		}
		recorded, started = new(reply), time.Now()
	}
}

func pause(ctx context.Context, wait time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
}

func (r Reply) since(started time.Time) Reply {
	r.Started, r.Duration = started, time.Since(started)
	return r
}

// without hides the request's credentials where the endpoint has echoed them, since replies are stored.
func (r Reply) without(authorization string) Reply {
	if _, credentials, _ := strings.Cut(authorization, " "); credentials != "" {
		r.Body = strings.ReplaceAll(r.Body, credentials, "[hidden]")
		r.Location = strings.ReplaceAll(r.Location, credentials, "[hidden]")
	}
	return r
}

// errorHas matches by text, since net/http exports none of its HTTP/2 errors.
func (t *try) errorHas(text string) bool {
	return t.err != nil && strings.Contains(t.err.Error(), text)
}

func (t *try) demandsHTTP1() bool {
	return t.errorHas("HTTP_1_1_REQUIRED") || errors.Is(t.err, errNoHTTP2)
}

// turnedAway reports whether the request failed in a way that proves that it was not read.
func (t *try) turnedAway() bool {
	switch {
	case t.err == nil, t.answered.Load():
		return false
	case t.errorHas("REFUSED_STREAM") && t.errorHas("stream error"),
		t.errorHas("Transport received Server's graceful shutdown GOAWAY"), t.errorHas("Transport received GOAWAY"),
		errors.Is(t.err, errEvicted):
		return true
	}
	return t.closedFirst.Load() || !t.wrote.Load() && (t.reused.Load() || t.http2.Load())
}

func (t *try) lostConnection() bool {
	return t.reply.Fault == Unreachable && t.wrote.Load() && !t.answered.Load() && !t.errorHas("stream error")
}

// lostReusedConnection reports what looks like a server closing an idle connection just as the
// request arrived, which some announce with a 408. It may also have read the request first.
func (t *try) lostReusedConnection() bool {
	return t.reused.Load() && (t.lostConnection() || t.reply.Status == http.StatusRequestTimeout && t.closing)
}

// mayLackLateAuthentication reports how IIS (a reset) and Apache (a 403) treat a TLS 1.3 client that
// cannot show its certificate after the handshake, as Go cannot. Over TLS 1.2 they renegotiate.
func (t *try) mayLackLateAuthentication() bool {
	p := t.pool
	// Once TLS 1.2 has been adopted, requests that were already under way still need their resend.
	unused := p.key.tls.Cert != "" && !p.askedOverTLS13.Load() && t.dialect != overTLS12
	due := time.Since(time.Unix(p.triedTLS12.Load(), 0)) > tls12Interval
	return unused && due && p.speaksTLS13.Load() && (t.reply.Status == http.StatusForbidden || t.lostConnection())
}
