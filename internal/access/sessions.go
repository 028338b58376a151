package access

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"net/http"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
)

// How long a browser stays signed in at most, and how long a sign-in link waits to be opened.
const (
	SessionLife = 12 * time.Hour
	LinkLife    = 15 * time.Minute
)

// mostSessions bounds the sessions of one key or token, so that its holder
// cannot fill the database. Past it, the oldest session ends.
const mostSessions = 100

var errLinkSpent = problem.New(http.StatusUnauthorized, "this link has been used or has expired; sign in with a key")

// A Session is the random text that a signed-in browser holds in place of a key or token. Each
// request checks that key or token again, so revoking it ends the session.
type Session string

func (s Session) digest() Digest { return DigestOf(string(s)) }

// FormToken returns what the session's forms carry, which other sites cannot know.
func (s Session) FormToken() string { return string(DigestOf("form " + string(s))) }

// linkDigest has a prefix, so that a link's code cannot be used as a session.
func linkDigest(code string) Digest { return "link:" + DigestOf(code) }

// adminMark is stored with a session or a link to show that the first admin key made it. A
// person may have chosen that key, so the mark is salted with the session's secret: a plain
// digest would let whoever reads the database guess the key.
func (a *Access) adminMark(secret string) string { return string(DigestOf(secret + string(a.admin))) }

// SignIn starts a session for the holder of a key or token.
func (a *Access) SignIn(ctx context.Context, digest Digest) (Session, Caller, error) {
	caller, err := a.Authenticate(ctx, digest)
	if err == nil {
		err = a.Spend(caller, RequestCost)
	}
	if err != nil {
		return "", Caller{}, err
	}
	session := Session(rand.Text())
	holder, credential := string(digest), string(digest)
	if digest == a.admin {
		holder, credential = "first", a.adminMark(string(session))
	}
	return session, caller, a.saveSession(ctx, session.digest(), holder, credential, SessionLife)
}

// saveSession stores a session or a link, and ends the oldest of a holder who has too many.
func (a *Access) saveSession(ctx context.Context, digest Digest, holder, credential string, life time.Duration) error {
	return a.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Lock("sessions")
		forgetExpired(tx, "pombo_sessions", 0)
		tx.Exec(`DELETE FROM pombo_sessions WHERE holder = $1 AND digest NOT IN
			(SELECT digest FROM pombo_sessions WHERE holder = $1 ORDER BY expires DESC LIMIT $2)`, holder, mostSessions-1)
		tx.Exec("INSERT INTO pombo_sessions (digest, holder, credential, expires) VALUES ($1, $2, $3, $4)",
			digest, holder, credential, time.Now().Add(life).UnixMicro())
		return nil
	})
}

// CallerOf returns who is signed in, or ErrUnknown once the session, or the key
// or token behind it, has ended.
func (a *Access) CallerOf(ctx context.Context, session Session) (Caller, error) {
	if session == "" {
		return Caller{}, ErrUnknown
	}
	var credential string
	err := a.db.Read(ctx, func(tx *sqldb.Tx) error {
		if !tx.Get("SELECT credential FROM pombo_sessions WHERE digest = $1 AND expires > $2", session.digest(), time.Now().UnixMicro()).Scan(&credential) {
			return ErrUnknown
		}
		return nil
	})
	switch {
	case err != nil:
		return Caller{}, err
	case credential == a.adminMark(string(session)):
		return a.Authenticate(ctx, a.admin)
	}
	return a.Authenticate(ctx, Digest(credential))
}

// ReturnURL returns where the holder of a token gets a new one. It works for an
// expired token too, for as long as that is kept.
func (a *Access) ReturnURL(ctx context.Context, token Digest) (string, error) {
	var options TokenOptions
	err := a.db.Read(ctx, func(tx *sqldb.Tx) error {
		var document string
		if !tx.Get("SELECT options FROM pombo_tokens WHERE digest = $1", token).Scan(&document) {
			return nil
		}
		return json.Unmarshal([]byte(document), &options)
	})
	return options.ReturnURL, err
}

// SignOut ends a session.
func (a *Access) SignOut(ctx context.Context, session Session) error {
	return a.exec(ctx, "DELETE FROM pombo_sessions WHERE digest = $1", session.digest())
}

// ConsoleLink returns a link that signs one browser in with the first admin key,
// within LinkLife. Its code is in the fragment, as a portal link's token is.
func (a *Access) ConsoleLink(ctx context.Context, publicURL string) (string, error) {
	code := strings.ToLower(rand.Text())
	if err := a.saveSession(ctx, linkDigest(code), "link", a.adminMark(code), LinkLife); err != nil {
		return "", err
	}
	return publicURL + "/sign-in#link=" + code, nil
}

// SignInWithLink spends the code of a ConsoleLink on a session.
func (a *Access) SignInWithLink(ctx context.Context, code string) (Session, Caller, error) {
	err := a.db.Write(ctx, func(tx *sqldb.Tx) error {
		const spend = "DELETE FROM pombo_sessions WHERE digest = $1 AND credential = $2 AND expires > $3 RETURNING 1"
		if !tx.Get(spend, linkDigest(code), a.adminMark(code), time.Now().UnixMicro()).Scan(new(int)) {
			return errLinkSpent
		}
		return nil
	})
	if err != nil {
		return "", Caller{}, err
	}
	return a.SignIn(ctx, a.admin)
}
