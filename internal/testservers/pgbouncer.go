package testservers

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// PgBouncer starts one in transaction mode, with so many connections to the database at a
// URL, and returns the URL that leads through it.
func PgBouncer(t testing.TB, database string, connections int) string {
	t.Helper()
	program, err := exec.LookPath("/usr/sbin/pgbouncer") // which is not on a Debian user's PATH
	if err != nil {
		program = Require(t, "pgbouncer")
	}
	target, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "pombo-pgbouncer-") // not t.TempDir, whose parent another user cannot enter
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	port, config := FreePort(t), filepath.Join(dir, "pgbouncer.ini")
	settings := fmt.Sprintf(`[databases]
* = host=%s port=%s user=%s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %s
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %d
server_login_retry = 1
`, target.Hostname(), target.Port(), target.User.Username(), port, connections)
	if err := errors.Join(os.Chmod(dir, 0o755), os.WriteFile(config, []byte(settings), 0o644)); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(program, config)
	if os.Geteuid() == 0 { // it refuses to run as root
		command.SysProcAttr = &syscall.SysProcAttr{Credential: nobody(t)}
	}
	target.Host = "127.0.0.1:" + port
	Start(t, command, target.Host)
	return target.String()
}
