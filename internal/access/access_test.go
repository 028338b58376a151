package access_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// onBoth gives a test two nodes' views of one database.
func onBoth(t *testing.T, test func(t *testing.T, one, other *access.Access, db *sqldb.DB)) {
	testservers.OnBothDatabases(t, func(t *testing.T, location string) {
		db, config := testkit.OpenStore(t, location, store.Config{}).DB(), access.Config{AdminKey: testkit.AdminKey}
		test(t, access.New(db, config), access.New(db, config), db)
	})
}

// wantRole wants no role to mean that the secret is unknown.
func wantRole(t *testing.T, a *access.Access, secret string, want access.Role) {
	t.Helper()
	if caller, err := a.Authenticate(t.Context(), access.DigestOf(secret)); caller.Role != want || errors.Is(err, access.ErrUnknown) != (want == "") {
		t.Errorf("got %+v, %v; want the role %q", caller, err, want)
	}
}

func TestAKeyHoldsOnAnotherNodeUntilItIsRevoked(t *testing.T) {
	onBoth(t, func(t *testing.T, one, other *access.Access, _ *sqldb.DB) {
		wantRole(t, other, "pombo_wrong", "")
		key := testkit.Must(one.CreateKey(t.Context(), "any\x00name", access.Viewer))(t)
		wantRole(t, other, key.Key, access.Viewer)
		shown := key
		shown.Key = ""
		if listed := testkit.Must(other.Keys(t.Context(), input.Paging{Limit: 10}))(t).Data; len(listed) != 1 || listed[0] != shown {
			t.Errorf("got the keys %+v, want %+v", listed, shown)
		}
		if err := one.RevokeKey(t.Context(), key.ID); err != nil {
			t.Fatal(err)
		}
		wantRole(t, other, key.Key, "")
	})
}

func TestATokenEndsWhenItExpiresOrIsRevoked(t *testing.T) {
	onBoth(t, func(t *testing.T, one, other *access.Access, db *sqldb.DB) {
		create := func(tenant string) access.Token {
			return testkit.Must(one.CreateToken(t.Context(), tenant, time.Hour, access.TokenOptions{}))(t)
		}
		expired := create("acme")
		testkit.Exec(t, db, "UPDATE pombo_tokens SET expires = $1", time.Now().UnixMicro())
		wantRole(t, other, expired.Token, "")
		testkit.Exec(t, db, "UPDATE pombo_tokens SET expires = $1", time.Now().AddDate(0, 0, -8).UnixMicro()) // it is kept for a week

		revoked, sibling, foreign := create("acme"), create("acme"), create("globex")
		if count := testkit.Count(t, db, "pombo_tokens"); count != 3 {
			t.Errorf("%d tokens are stored, want the 3 that are live", count)
		}
		if err := one.RevokeToken(t.Context(), "acme", foreign.ID); !problem.Is(err, http.StatusNotFound) {
			t.Errorf("revoking another tenant's token: got %v", err)
		}
		err := one.RevokeToken(t.Context(), "acme", revoked.ID)
		wantRole(t, other, revoked.Token, "")
		wantRole(t, other, sibling.Token, access.Tenant)
		if err := errors.Join(err, one.RevokeTenant(t.Context(), "acme")); err != nil {
			t.Fatal(err)
		}
		wantRole(t, other, sibling.Token, "")
		wantRole(t, other, foreign.Token, access.Tenant)
	})
}

func TestSessionsAreBoundedInNumberAndInTime(t *testing.T) {
	onBoth(t, func(t *testing.T, one, other *access.Access, db *sqldb.DB) {
		signIn := func(secret string) access.Session {
			session, _, err := one.SignIn(t.Context(), access.DigestOf(secret))
			return testkit.Must(session, err)(t)
		}
		want := func(session access.Session, role access.Role) {
			t.Helper()
			if caller, err := other.CallerOf(t.Context(), session); caller.Role != role || errors.Is(err, access.ErrUnknown) != (role == "") {
				t.Errorf("got %+v, %v; want the role %q", caller, err, role)
			}
		}
		tenant := signIn(testkit.Must(one.CreateToken(t.Context(), "acme", time.Hour, access.TokenOptions{}))(t).Token)
		oldest, second := signIn(testkit.AdminKey), signIn(testkit.AdminKey)
		for range 99 {
			signIn(testkit.AdminKey)
		}
		want(oldest, "")
		want(second, access.Admin)
		want(tenant, access.Tenant)

		testkit.Exec(t, db, "UPDATE pombo_sessions SET expires = expires - $1", access.SessionLife.Microseconds())
		want(second, "")
		signIn(testkit.AdminKey)
		if count := testkit.Count(t, db, "pombo_sessions"); count > 2 {
			t.Errorf("%d sessions are still stored", count)
		}
	})
}

func TestALinkWorksOnceAndInTimeAndIsNoSession(t *testing.T) {
	onBoth(t, func(t *testing.T, one, other *access.Access, db *sqldb.DB) {
		newCode := func() string {
			return strings.TrimPrefix(testkit.Must(one.ConsoleLink(t.Context(), ""))(t), "/sign-in#link=")
		}
		late := newCode()
		testkit.Exec(t, db, "UPDATE pombo_sessions SET expires = expires - $1", access.LinkLife.Microseconds())
		if _, _, err := other.SignInWithLink(t.Context(), late); !problem.Is(err, http.StatusUnauthorized) {
			t.Errorf("an expired link: got %v", err)
		}
		code := newCode()
		if _, err := other.CallerOf(t.Context(), access.Session(code)); !errors.Is(err, access.ErrUnknown) {
			t.Errorf("a link as a session: got %v", err)
		}
		if _, caller, err := other.SignInWithLink(t.Context(), code); caller.Role != access.Admin {
			t.Errorf("got %+v, %v", caller, err)
		}
		if _, _, err := one.SignInWithLink(t.Context(), code); !problem.Is(err, http.StatusUnauthorized) {
			t.Errorf("a spent link: got %v", err)
		}
	})
}
