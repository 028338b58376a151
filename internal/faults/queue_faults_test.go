package faults

import (
	"strconv"
	"strings"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
)

// No fault of Redis may repeat an attempt, since Redis knows of none.
func queueFault(name string, inject func()) fault { return fault{name, none, whileItLasts, inject} }

// outage takes Redis away for longer than a lease, during which events must still be accepted.
func (r *run) outage(name string, fail, mend func()) fault {
	return queueFault(name, func() {
		fail()
		defer mend()
		r.awaitRenewed(store.LeaseTime / 2)
		r.awaitAccepted()
	})
}

func only(master *redis.Client) func() []*redis.Client {
	return func() []*redis.Client { return []*redis.Client{master} }
}

func (r *run) flush(masters func() []*redis.Client) fault {
	return queueFault("FLUSHALL and SCRIPT FLUSH", func() {
		for range 10 { // a task lives for a moment only
			for _, master := range masters() {
				check(r.t, master.FlushAll(r.t.Context()).Err())
				check(r.t, master.ScriptFlush(r.t.Context()).Err())
			}
			r.awaitAccepted()
		}
	})
}

// limitMemory leaves Redis some room beyond what it uses, until lift is called.
func (r *run) limitMemory(client *redis.Client, policy string, room int) (lift func()) {
	set := func(name, value string) { check(r.t, client.ConfigSet(r.t.Context(), name, value).Err()) }
	before := testkit.Must(client.ConfigGet(r.t.Context(), "maxmemory").Result())(r.t)["maxmemory"]
	set("maxmemory-policy", policy)
	set("maxmemory", strconv.Itoa(max(1, r.info(client, "Memory", "used_memory")+room)))
	return func() { set("maxmemory", before) }
}

func (r *run) info(client *redis.Client, section, field string) int {
	number, _ := strconv.Atoi(client.InfoMap(r.t.Context(), section).Item(section, field))
	return number
}

func (r *run) memoryFaults(client *redis.Client) []fault {
	const room = 4 << 20
	return []fault{
		queueFault("eviction", func() {
			defer r.limitMemory(client, "allkeys-lru", room)()
			before := r.info(client, "Stats", "evicted_keys")
			for range 10 { // each of these pushes every other key out
				client.SetRange(r.t.Context(), "ballast", 2*room, "x")
				r.awaitAccepted()
			}
			if evicted := r.info(client, "Stats", "evicted_keys") - before; evicted <= 10 {
				r.t.Errorf("Redis evicted %d keys, which may be only the ballast", evicted)
			}
			r.awaitFlow()
		}),
		queueFault("Redis refusing every write", func() {
			defer r.limitMemory(client, "noeviction", -1<<40)()
			r.awaitRenewed(store.LeaseTime / 2)
			r.awaitAccepted()
		}),
		queueFault("Redis full of tasks", func() {
			defer r.limitMemory(client, "noeviction", room)()
			tasks, task := asynq.NewClientFromRedisClient(client), asynq.NewTask("ballast", make([]byte, room/4))
			testkit.Eventually(r.t, "Redis to be full", func() bool {
				_, err := tasks.Enqueue(task, asynq.Queue("pombo-deliveries-0"), asynq.ProcessIn(24*time.Hour))
				return err != nil && strings.Contains(err.Error(), "OOM")
			})
			r.awaitFlow() // with nobody's help
		}),
	}
}
