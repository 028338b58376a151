package testservers

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

var shared struct {
	sync.Mutex
	url       string
	databases int
	janitor   *exec.Cmd
}

// Database returns the URL of an empty PostgreSQL database, which is dropped when the test
// ends. It is cheap, because all tests of a process share the server. None may stop that.
func Database(t testing.TB) string {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.url == "" {
		startShared(t)
	}
	shared.databases++
	name, server := fmt.Sprint("test", shared.databases), shared.url
	Exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	return strings.Replace(server, "/postgres?", "/"+name+"?", 1)
}

// startShared leaves the clean-up to a shell, whose input ends when this process does.
func startShared(t testing.TB) {
	t.Helper()
	server := newPostgres(t, "-c", "max_connections=500")
	const cleanUp = `read -r _; kill -QUIT "$1"; while [ -e "$2/postmaster.pid" ] && kill -0 "$1"; do sleep 1; done; rm -rf "$2"`
	shared.janitor = exec.Command("sh", "-c", cleanUp, "sh", fmt.Sprint(server.process.Pid()), server.dataDir)
	_, err := shared.janitor.StdinPipe()
	if err == nil {
		err = shared.janitor.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	shared.url = server.URL
}

// Exec runs statements in the PostgreSQL database at a URL.
func Exec(t testing.TB, url, statements string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // which has ended by the time of a clean-up
	conn, err := pgx.Connect(ctx, url)
	if err == nil {
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, statements)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// OnBothDatabases runs a test on an empty SQLite file, and on an empty PostgreSQL database.
func OnBothDatabases(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, filepath.Join(t.TempDir(), "pombo.db")) })
	t.Run("postgres", func(t *testing.T) { test(t, Database(t)) })
}
