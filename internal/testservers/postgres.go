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

// PostgresServer is a private PostgreSQL.
type PostgresServer struct {
	URL string // of its empty database

	postgresCluster
	t       testing.TB
	args    []string
	process *Process
}

// Postgres starts a server and returns the URL of its empty database. Starting takes about a
// second, so a test that needs only a database should call Database.
func Postgres(t testing.TB) string {
	t.Helper()
	return StartPostgres(t).URL
}

// StartPostgres starts a server that the test may stop. It syncs nothing to disk, unless
// extraArgs say otherwise, as in StartPostgres(t, "-c", "fsync=on").
func StartPostgres(t testing.TB, extraArgs ...string) *PostgresServer {
	t.Helper()
	s := newPostgres(t, extraArgs...)
	t.Cleanup(func() {
		s.Kill()
		_ = os.RemoveAll(s.dataDir)
	})
	return s
}

func newPostgres(t testing.TB, extraArgs ...string) *PostgresServer {
	t.Helper()
	s := &PostgresServer{t: t, postgresCluster: newPostgresCluster(t)}
	s.run("initdb", "--username=pombo", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")
	s.listen(extraArgs...)
	return s
}

func (s *PostgresServer) run(program string, args ...string) {
	s.t.Helper()
	if output, err := s.command(program, args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// listen starts the server on a free port.
func (s *PostgresServer) listen(extraArgs ...string) {
	s.t.Helper()
	for range portAttempts {
		port := FreePort(s.t)
		s.URL = "postgres://pombo@127.0.0.1:" + port + "/postgres?sslmode=disable"
		if s.args = append([]string{"-h", "127.0.0.1", "-p", port, "-k", "", "-F"}, extraArgs...); s.start() {
			return
		}
	}
	s.t.Fatalf("postgres did not start:\n%s", s.process.Output())
}

// Kill ends the server as a crash does. SIGKILL would leave its children and shared memory.
func (s *PostgresServer) Kill() { s.process.Stop(syscall.SIGQUIT) }

// Restart kills the server if it is running, and starts it on the same port and directory.
func (s *PostgresServer) Restart() {
	s.t.Helper()
	if s.Kill(); !s.start() {
		s.t.Fatalf("postgres did not restart:\n%s", s.process.Output())
	}
}

func (s *PostgresServer) start() bool {
	s.t.Helper()
	s.process = startProcess(s.t, s.command("postgres", s.args...), syscall.SIGQUIT)
	return s.process.await(func() bool { return strings.Contains(s.process.Output(), "ready to accept") })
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
