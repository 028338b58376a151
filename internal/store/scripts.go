package store

import (
	"embed"
	"strings"

	"github.com/redis/go-redis/v9"
)

//go:embed lua/*.lua
var luaFiles embed.FS

// Each script is its own file after the shared files that it builds on.
var (
	acceptScript         = compose("writes ids lanes accept")
	turnScript           = compose("writes lanes deliveries health landing window turn")
	sweepScript          = compose("writes lanes deliveries health landing sweep")
	subscriptionScript   = compose("writes lanes deliveries health subscription")
	cancelScript         = compose("writes lanes deliveries cancel")
	replayDeliveryScript = compose("writes lanes deliveries requeue replay_delivery")
	replayRangeScript    = compose("writes lanes deliveries requeue replay_range")
	startJobScript       = compose("writes lanes start_job")
	leaseJobsScript      = compose("writes lease_jobs")
	putOffScript         = compose("writes put_off")
	eraseEventScript     = compose("writes lanes deliveries erase_event")
	eraseTenantScript    = compose("writes lanes deliveries health erase_tenant")
	endErasureScript     = compose("writes end_erasure")
	retireScript         = compose("writes ids lanes retire")
	noteExpiredScript    = compose("writes note_expired")
	restoreScript        = compose("writes lanes restore")
	holdScript           = compose("writes hold")
	fenceScript          = compose("writes fence")

	readTenantScript     = compose("read_tenant")
	readHeadersScript    = compose("read_headers")
	readDeliveriesScript = compose("read_deliveries")
	readFinishedScript   = compose("read_finished")
	readIndexScript      = compose("read_index")
)

func compose(files string) *redis.Script {
	var source []byte
	for name := range strings.FieldsSeq("prelude " + files) {
		file, err := luaFiles.ReadFile("lua/" + name + ".lua")
		if err != nil {
			panic(err)
		}
		source = append(source, file...)
	}
	return redis.NewScript(string(source))
}

// arguments are a script's ARGV. The first is kept for the receipt's sequence.
type arguments []any

func newArguments(values ...any) arguments { return append(arguments{0}, values...) }

func (a *arguments) add(values ...any) { *a = append(*a, values...) }
