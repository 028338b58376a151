package format1

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/webhook"
)

// The keys that belong to no partition.
const (
	metaKey           = "pombo:meta"
	encryptionKeysKey = "pombo:encryption-keys"
	eventTypesKey     = "pombo:event-types"
	keysKey           = "pombo:{access}:keys"
	tokensKey         = "pombo:{access}:tokens"
)

// pageLength is the most members that one call to Redis, or to the archive, reads.
const pageLength = 1000

// A partition holds some tenants, under keys that share one Cluster hash tag.
type partition struct {
	redis  redis.UniversalClient
	number int
	root   string

	now      webhook.Time
	finished map[webhook.Position]millis // when each finished event in Redis lost its last pending delivery
}

func rootOf(number int) string { return "pombo:{pombo-" + strconv.Itoa(number) + "}:" }

// openPartition reads a partition that has been fenced.
func openPartition(ctx context.Context, client redis.UniversalClient, number int) (*partition, error) {
	p := &partition{redis: client, number: number, root: rootOf(number), finished: map[webhook.Position]millis{}}
	clock, err := client.HGet(ctx, p.root+"clock", "fenced_at").Result()
	if err != nil {
		return nil, err
	}
	p.now, _ = webhook.ParseTime(clock)
	return p, p.eachPage(ctx, "finished", func(entries []string) error {
		for _, entry := range entries { // "<milliseconds> <tenant>/<position>", and a later one overrules
			at, event, _ := strings.Cut(entry, " ")
			_, position, _ := strings.Cut(event, "/")
			p.finished[webhook.Position(integer(position))] = millis(integer(at))
		}
		return nil
	})
}

func integer(text string) int64 {
	number, _ := strconv.ParseInt(text, 10, 64) // zero for none
	return number
}

// eachPage reads one of the partition's lists.
func (p *partition) eachPage(ctx context.Context, list string, use func([]string) error) error {
	for start := int64(0); ; start += pageLength {
		entries, err := p.redis.LRange(ctx, p.root+list, start, start+pageLength-1).Result()
		if err != nil || len(entries) == 0 {
			return err
		}
		if err := use(entries); err != nil {
			return err
		}
	}
}

// pipelined makes calls in one round trip. A key that is absent is no error.
func (p *partition) pipelined(ctx context.Context, calls func(redis.Pipeliner)) error {
	pipe := p.redis.Pipeline()
	calls(pipe)
	replies, err := pipe.Exec(ctx)
	for _, reply := range replies {
		if err := reply.Err(); err != nil && !errors.Is(err, redis.Nil) {
			return err
		}
	}
	if errors.Is(err, redis.Nil) {
		return nil
	}
	return err
}

// tenant reads a tenant, and the id of each of its subscriptions, deleted or not, by lane.
func (p *partition) tenant(ctx context.Context, name string) (*tenant, map[int]string, error) {
	var state *redis.StringCmd
	var subscriptions, filterErrors, jobs *redis.MapStringStringCmd
	key := p.root + name + "/"
	err := p.pipelined(ctx, func(pipe redis.Pipeliner) {
		state, subscriptions = pipe.HGet(ctx, p.root+"tenants", name), pipe.HGetAll(ctx, key+"subscriptions")
		filterErrors, jobs = pipe.HGetAll(ctx, key+"filter-errors"), pipe.HGetAll(ctx, key+"jobs")
	})
	if err != nil {
		return nil, nil, err
	}
	delete(jobs.Val(), "erase") // what an erasure has yet to remove is not copied

	states, scores := map[string]*redis.StringCmd{}, map[string]*redis.FloatCmd{}
	err = p.pipelined(ctx, func(pipe redis.Pipeliner) {
		for number := range subscriptions.Val() {
			states[number] = pipe.HGet(ctx, p.root+"lanes", name+"/"+number)
			scores["paused "+number] = pipe.ZScore(ctx, p.root+"paused", name+"/"+number)
			scores["unhealthy "+number] = pipe.ZScore(ctx, p.root+"unhealthy", name+"/"+number)
		}
		for id := range jobs.Val() {
			scores["job "+id] = pipe.ZScore(ctx, p.root+"jobs", name+"/"+id)
		}
	})
	if err != nil {
		return nil, nil, err
	}

	t, ids := &tenant{Name: name, Now: p.now, State: state.Val()}, map[int]string{}
	for _, number := range slices.Sorted(maps.Keys(states)) {
		l := lane{
			Number: int(integer(number)), Subscription: subscriptions.Val()[number], State: states[number].Val(),
			FilterErrors: int(integer(filterErrors.Val()[number])), LastFilterError: filterErrors.Val()[number+" last"],
			pausedSince: millis(scores["paused "+number].Val()), unhealthySince: millis(scores["unhealthy "+number].Val()),
		}
		state, err := parse[laneState](l.State)
		if err != nil {
			return nil, nil, fmt.Errorf("subscription number %s: %w", number, err)
		}
		if ids[l.Number] = state.ID; l.Subscription != "" {
			t.Lanes = append(t.Lanes, l)
		}
	}
	for id, state := range jobs.Val() {
		t.Jobs = append(t.Jobs, job{ID: id, State: state, Due: millis(scores["job "+id].Val())})
	}
	return t, ids, nil
}

// eachField reads a hash of any size, some fields at a time. A field may come twice.
func eachField(ctx context.Context, client redis.UniversalClient, key string, use func(map[string]string) error) error {
	for cursor := uint64(0); ; {
		pairs, next, err := client.HScan(ctx, key, cursor, "", pageLength).Result()
		if err != nil {
			return err
		}
		fields := map[string]string{}
		for pair := range slices.Chunk(pairs, 2) {
			fields[pair[0]] = pair[1]
		}
		if err := use(fields); err != nil || next == 0 {
			return err
		}
		cursor = next
	}
}
