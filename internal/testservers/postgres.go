package testservers

import (
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// Postgres starts a server and returns the URL of its empty database. Starting takes about a
// second, so a test with many cases should share one server among them.
func Postgres(t testing.TB) string {
	t.Helper()
	cluster := newPostgresCluster(t)
	initdb := cluster.command("initdb", "--username=pombo", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	if output, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}

	// SIGQUIT is PostgreSQL's immediate shutdown; SIGKILL would leave its children and shared memory.
	var server *Process
	for range portAttempts {
		port := FreePort(t)
		server = startProcess(t, cluster.command("postgres", "-h", "127.0.0.1", "-p", port, "-k", "", "-F"), syscall.SIGQUIT)
		if server.await(func() bool { return strings.Contains(server.Output(), "ready to accept connections") }) {
			t.Cleanup(func() { server.Stop(syscall.SIGQUIT) })
			return "postgres://pombo@127.0.0.1:" + port + "/postgres?sslmode=disable"
		}
	}
	t.Fatalf("postgres did not start:\n%s", server.Output())
	return ""
}

// postgresCluster is a data directory, and what it takes to run PostgreSQL's programs on it.
type postgresCluster struct {
	binDir  string
	dataDir string
	owner   *syscall.Credential // nil for the current user
}

func newPostgresCluster(t testing.TB) postgresCluster {
	t.Helper()
	cluster := postgresCluster{binDir: postgresBinDir(t)}

	// Not t.TempDir, whose parent directory another user cannot enter.
	dir, err := os.MkdirTemp("", "pombo-postgres-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	cluster.dataDir = dir

	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		cluster.owner = nobody(t)
		if err := os.Chown(dir, int(cluster.owner.Uid), int(cluster.owner.Gid)); err != nil {
			t.Fatal(err)
		}
	}
	return cluster
}

func (c postgresCluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(c.binDir, program), append([]string{"-D", c.dataDir}, args...)...)
	cmd.Dir = c.dataDir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.owner}
	return cmd
}

// postgresBinDir looks first where Debian keeps the server's programs, which is not on PATH.
func postgresBinDir(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	return filepath.Dir(Require(t, "initdb"))
}

func nobody(t testing.TB) *syscall.Credential {
	t.Helper()
	account, err := user.Lookup("nobody")
	if err != nil {
		t.Fatalf("find a user to run PostgreSQL as: %v", err)
	}
	id := func(text string) uint32 {
		number, err := strconv.ParseUint(text, 10, 32)
		if err != nil {
			t.Fatalf("find a user to run PostgreSQL as: %v", err)
		}
		return uint32(number)
	}
	return &syscall.Credential{Uid: id(account.Uid), Gid: id(account.Gid)}
}
