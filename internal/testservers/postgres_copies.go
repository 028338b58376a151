package testservers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Standby starts a read-only server that follows s.
func (s *PostgresServer) Standby() *PostgresServer {
	s.t.Helper()
	standby := &PostgresServer{t: s.t, postgresCluster: newPostgresCluster(s.t)}
	standby.run("pg_basebackup", "--dbname", s.URL, "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	standby.listen()
	s.t.Cleanup(func() {
		standby.Kill()
		_ = os.RemoveAll(standby.dataDir)
	})
	return standby
}

// PostgresTool returns a command for one of PostgreSQL's programs, of the server's version.
func PostgresTool(t testing.TB, program string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.CommandContext(t.Context(), filepath.Join(postgresBinDir(t), program), args...)
}
