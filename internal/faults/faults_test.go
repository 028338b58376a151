package faults

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// A fault is injected, and has been lifted when inject returns.
type fault struct {
	name      string
	mayRepeat int // attempts
	inject    func()
}

// How many attempts a fault may repeat.
const (
	none     = 0
	inFlight = streams * window
	// A master that is replaced while it still serves forgets what it did meanwhile.
	unreplicated = inFlight + streams*longestBacklog
)

const (
	pastLease   = attemptTimeout + store.LeaseSlack + 1500*time.Millisecond
	halfCommand = "*1\r\n$5\r\nMULTI\r\n*3\r\n$3\r\nSET\r\n$4\r\nto"
	fullDisk    = "4096" // bytes in any one file
)

// What some file systems show, after a power cut, of a block that was never written.
var unwrittenBlock = string(make([]byte, 4096))

func onLinux(faults ...fault) []fault {
	if runtime.GOOS != "linux" {
		return nil
	}
	return faults
}

func (r *run) killNode() fault {
	return fault{"kill -9 of pombo", inFlight, func() {
		n := r.nodes[r.random.IntN(len(r.nodes))]
		n.kill()
		n.start()
	}}
}

func (r *run) freezeNode() fault {
	return fault{"SIGSTOP of pombo", inFlight, func() {
		pid := r.worker().pid()
		signal(r.t, pid, syscall.SIGSTOP)
		time.Sleep(pastLease)
		signal(r.t, pid, syscall.SIGCONT)
	}}
}

func (r *run) rollingRestart() fault {
	return fault{"rolling restart", none, func() {
		for _, n := range r.nodes {
			n.stop()
			n.start()
		}
	}}
}

// killDuringMove kills the workers as one commits a batch to the archive, which
// leaves those events in both tiers.
func (r *run) killDuringMove(toPostgres *proxy) fault {
	return fault{"kill -9 during a move", inFlight, func() {
		var sawRows, committing atomic.Bool
		killed := make(chan struct{})
		toPostgres.watch.Store(new(func(request []byte) {
			if bytes.Contains(request, []byte("commit")) && sawRows.Load() {
				committing.Store(true)
				<-killed
			} else if bytes.Contains(request, []byte(`count`)) { // the events' type
				sawRows.Store(true)
			}
		}))
		testkit.Eventually(r.t, "a move", committing.Load)
		for _, n := range r.nodes[1:] {
			n.kill()
		}
		toPostgres.watch.Store(nil)
		close(killed)
		for _, n := range r.nodes[1:] {
			n.start()
		}
	}}
}

func (r *run) flushScripts() fault {
	return fault{"SCRIPT FLUSH", none, func() { check(r.t, r.stores.Redis.ScriptFlush(r.t.Context()).Err()) }}
}

func (r *run) deleteQueues() fault {
	const script = `for _, key in ipairs(redis.call('KEYS', KEYS[1])) do redis.call('DEL', key) end return 1`
	return fault{"Asynq's keys deleted", none, func() {
		for range 10 { // a task lives for a moment only
			for _, p := range r.stores.Store.Partitions() {
				check(r.t, r.stores.Redis.Eval(r.t.Context(), script, []string{"asynq:{" + p.Name() + "}:*"}).Err())
			}
			time.Sleep(publishEvery)
		}
	}}
}

var buildSkewed sync.Once

// skewClock restarts a node with a wrong wall clock, which it keeps until its next restart.
func (r *run) skewClock(skew time.Duration) fault {
	return fault{fmt.Sprintf("a node's clock off by %v", skew), none, func() {
		program := filepath.Join(testkit.Root(r.t), "pombo-skewed.test")
		testservers.Require(r.t, "gcc")
		buildSkewed.Do(func() {
			command(r.t, "go", "build", "-buildvcs=false", "-ldflags=-checklinkname=0 -s", "-o", program, "./testdata/skewed")
		})
		pombo, n := exec.Command(program), r.worker()
		pombo.Env = append(os.Environ(), fmt.Sprint("SKEW_SECONDS=", skew.Seconds()))
		n.stop()
		n.startAs(pombo)
		date := testkit.Must(http.ParseTime(n.service.Load().Call("GET", "/healthz", "").Header.Get("Date")))(r.t)
		if got := time.Until(date).Round(time.Minute); got != skew {
			r.t.Fatalf("the node's clock is off by %v, want %v", got, skew)
		}
		time.Sleep(2 * time.Second) // for retries to fall due under it
	}}
}

func (s *server) freeze() { signal(s.t, s.Pid(), syscall.SIGSTOP) }
func (s *server) thaw()   { signal(s.t, s.Pid(), syscall.SIGCONT) }

func signal(t testing.TB, pid int, signal syscall.Signal) {
	t.Helper()
	check(t, syscall.Kill(pid, signal))
}

func command(t testing.TB, program string, args ...string) {
	t.Helper()
	if output, err := exec.Command(testservers.Require(t, program), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

// limitFileSize fails a process's writes past that many bytes of a file, and leaves the disk alone.
func limitFileSize(t testing.TB, pid int, bytes string) {
	t.Helper()
	command(t, "prlimit", "--pid", strconv.Itoa(pid), "--core=0", "--fsize="+bytes+":")
}

// tearAppendOnlyFile adds the start of a write that a stopped Redis never acknowledged.
func tearAppendOnlyFile(t testing.TB, dir, tail string) {
	t.Helper()
	lock := flock.New(filepath.Join(dir, "redis.lock"))
	check(t, lock.Lock()) // free once the server has gone
	defer lock.Close()
	manifest := testkit.Must(os.ReadFile(filepath.Join(dir, "appendonlydir", "appendonly.aof.manifest")))(t)
	names := regexp.MustCompile(`\S+\.incr\.aof`).FindAllString(string(manifest), -1)
	file := testkit.Must(os.OpenFile(filepath.Join(dir, "appendonlydir", names[len(names)-1]), os.O_WRONLY|os.O_APPEND, 0))(t)
	defer file.Close()
	testkit.Must(file.WriteString(tail))(t)
}

// privatePid waits for a data directory's Redis to answer, and returns its process id.
func privatePid(t testing.TB, dir datadir.Dir) (pid int) {
	t.Helper()
	dial, release, err := redisx.DialRunning(dir.Redis())
	check(t, err)
	defer release()
	client := dial().(*redis.Client)
	defer client.Close()
	testkit.Eventually(t, "the private Redis", func() bool {
		pid, _ = strconv.Atoi(client.InfoMap(t.Context(), "server").Item("Server", "process_id"))
		return pid > 0
	})
	return pid
}
