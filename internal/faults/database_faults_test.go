package faults

import (
	"fmt"
	"net/http"
	"os/exec"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
)

const diskSize = "size=4g"

func (r *run) killPostgres() fault {
	return fault{"kill -9 of PostgreSQL", window, whileItLasts, func() { r.postgres.Crash(r.awaitRefused) }}
}

// cutOffNode leaves one node running with no database, until the others have taken over.
func (r *run) cutOffNode() fault {
	return fault{"a node cut off from PostgreSQL", window, takeOver, func() {
		n := r.worker()
		defer n.service.Store(n.service.Swap(nil))
		defer n.toPostgres.down.Store(false)
		n.toPostgres.down.Store(true)
		n.toPostgres.cut()
		r.awaitTakenOver()
	}}
}

// loseCommitReplies lets some accepts and some results commit, and closes their connections in place of the reply.
func (r *run) loseCommitReplies() fault {
	return fault{"lost commit replies", none, whileItLasts, func() {
		for _, accepts := range []bool{true, false} {
			var seen atomic.Int64
			for _, n := range r.nodes {
				n.toPostgres.intercept(func(request []byte) interception {
					// One in two gets through, or else an owner would repeat one commit for good.
					return interception{loseReply: commitAt(request) >= 0 && commitsEvents(request) == accepts && seen.Add(1)%2 == 1}
				})
			}
			testkit.Eventually(r.t, "replies to be lost", func() bool { return seen.Load() >= 20 })
		}
		for _, n := range r.nodes {
			n.toPostgres.intercept(nil)
		}
	}}
}

func (r *run) freezeOutOfTransaction() fault {
	return fault{"SIGSTOP out of a transaction", window, takeOver, func() {
		n, thaw := r.worker(), func() {}
		testkit.Eventually(r.t, "a moment with no transaction", func() bool {
			thaw = n.freeze()
			idle := r.count("pg_stat_activity WHERE application_name = $1 AND state <> 'idle'", n.name) == 0
			if !idle {
				thaw()
			}
			return idle
		})
		defer thaw()
		r.awaitTakenOver()
	}}
}

// freezeInTransaction stops an owner that has locked tenants and its lease to record
// results. sent says how much of its last request, which has the COMMIT, has left by then.
func (r *run) freezeInTransaction(name string, sent func(request []byte) int) fault {
	return fault{name, window, takeOver, func() {
		n, thawed := r.worker(), make(chan struct{})
		defer close(thawed)
		var caught atomic.Bool
		n.toPostgres.intercept(func(request []byte) interception {
			if commitAt(request) < 0 || commitsEvents(request) || caught.Swap(true) {
				return interception{}
			}
			return interception{holdFrom: sent(request), holdUntil: thawed}
		})
		defer n.toPostgres.intercept(nil)
		testkit.Eventually(r.t, "a commit of results", caught.Load)
		defer n.freeze()()
		r.awaitTakenOver()
	}}
}

// limitFileSize fails a process's writes past that many bytes of a file, and leaves the disk alone.
func limitFileSize(t testing.TB, pid int, size string) {
	t.Helper()
	command(t, "prlimit", "--pid", strconv.Itoa(pid), "--fsize="+size+":")
}

func (r *run) failSQLiteWrites() fault {
	return fault{"failing writes", window, whileItLasts, func() {
		limitFileSize(r.t, r.nodes[0].pid(), "4096")
		r.awaitRefused()
		limitFileSize(r.t, r.nodes[0].pid(), "unlimited")
	}}
}

// failPostgresWrites makes PostgreSQL panic, as it does when the disk of its log is full.
func (r *run) failPostgresWrites() fault {
	return fault{"failing writes", window, whileItLasts, func() {
		r.postgres.FailWrites()
		r.awaitRefused()
		r.postgres.Crash(func() {})
	}}
}

// mountDisk gives an empty directory a file system of its own, and returns the fault of
// filling that. It returns none in the short form, or if this user may not mount.
func (r *run) mountDisk(dir string) []fault {
	if !*long {
		return nil
	}
	if output, err := exec.Command("mount", "-t", "tmpfs", "-o", diskSize+",mode=700", "tmpfs", dir).CombinedOutput(); err != nil {
		r.t.Logf("no disk will be filled, since none can be mounted: %v %s", err, output)
		return nil
	}
	r.t.Cleanup(func() { command(r.t, "umount", "--lazy", dir) })
	return []fault{{"full disk", window, whileItLasts, func() {
		testkit.Eventually(r.t, "the disk to shrink to what it holds", func() bool {
			var disk syscall.Statfs_t
			check(r.t, syscall.Statfs(dir, &disk))
			return exec.Command("mount", "-o", fmt.Sprint("remount,nr_blocks=", disk.Blocks-disk.Bfree), dir).Run() == nil
		})
		r.awaitRefused()
		r.api().Call("GET", "/v1/tenants/tenant0/events", "").Want(http.StatusOK)
		command(r.t, "mount", "-o", "remount,"+diskSize, dir)
	}}}
}
