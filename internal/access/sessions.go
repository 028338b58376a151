package access

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/problem"
)

// How long a browser stays signed in at most, and how long a sign-in link waits to be opened.
const (
	SessionLife = 12 * time.Hour
	LinkLife    = 15 * time.Minute
)

// Past this many for one key or token the oldest ends, so that no holder can fill the store.
const mostSessions = 100

var errLinkSpent = problem.New(http.StatusUnauthorized, "this link has been used or has expired; sign in with a key")

// A Session is the random text that a signed-in browser holds in place of a key
// or token. It is worth what that key or token is worth at each request.
type Session string

func (s Session) key() string { return root + "session:" + string(DigestOf(string(s))) }

// FormToken returns what the session's forms carry, which other sites cannot know.
func (s Session) FormToken() string { return string(DigestOf("form " + string(s))) }

func linkKey(code string) string { return root + "link:" + string(DigestOf(code)) }

// adminMark stands for the first admin key beside a session or a link. A person
// may have chosen that key, so its plain digest would let the store's reader guess it.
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
	stored, siblings := string(digest), root+"sessions:"+string(digest)
	if digest == a.admin {
		stored, siblings = a.adminMark(string(session)), root+"sessions:first"
	}
	var surplus *redis.StringSliceCmd
	err = a.write(ctx, func(pipe redis.Pipeliner) {
		pipe.Set(ctx, session.key(), stored, SessionLife)
		pipe.LPush(ctx, siblings, session.key())
		surplus = pipe.LRange(ctx, siblings, mostSessions, -1)
		pipe.LTrim(ctx, siblings, 0, mostSessions-1)
		pipe.Expire(ctx, siblings, SessionLife)
	})
	if err == nil && len(surplus.Val()) > 0 {
		err = unavailable(a.redis.Del(ctx, surplus.Val()...).Err())
	}
	return session, caller, err
}

// CallerOf returns who is signed in, or ErrUnknown once the session, or the key
// or token behind it, has ended.
func (a *Access) CallerOf(ctx context.Context, session Session) (Caller, error) {
	if session == "" {
		return Caller{}, ErrUnknown
	}
	stored, err := a.redis.Get(ctx, session.key()).Result()
	switch {
	case errors.Is(err, redis.Nil):
		return Caller{}, ErrUnknown
	case err != nil:
		return Caller{}, unavailable(err)
	case stored == a.adminMark(string(session)):
		return a.Authenticate(ctx, a.admin)
	}
	return a.Authenticate(ctx, Digest(stored))
}

// SignOut ends a session.
func (a *Access) SignOut(ctx context.Context, session Session) error {
	return unavailable(a.redis.Del(ctx, session.key()).Err())
}

// ConsoleLink returns a link that signs one browser in with the first admin key,
// within LinkLife. Its code is in the fragment, as a portal link's token is.
func (a *Access) ConsoleLink(ctx context.Context, publicURL string) (string, error) {
	code := strings.ToLower(rand.Text())
	if err := a.redis.Set(ctx, linkKey(code), a.adminMark(code), LinkLife).Err(); err != nil {
		return "", unavailable(err)
	}
	return publicURL + "/sign-in#link=" + code, nil
}

// SignInWithLink spends the code of a ConsoleLink on a session.
func (a *Access) SignInWithLink(ctx context.Context, code string) (Session, Caller, error) {
	stored, err := a.redis.GetDel(ctx, linkKey(code)).Result()
	switch {
	case err != nil && !errors.Is(err, redis.Nil):
		return "", Caller{}, unavailable(err)
	case stored != a.adminMark(code):
		return "", Caller{}, errLinkSpent
	}
	return a.SignIn(ctx, a.admin)
}
