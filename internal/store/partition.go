package store

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/batch"
)

// Partition is a set of tenants whose keys share one Cluster hash tag.
type Partition struct {
	Number int

	store        *Store
	root         string
	publications *batch.Queue[*Publication]
	accepts      receipt
	turns        receipt
	memory       memoryGauge
}

func newPartition(s *Store, number int) *Partition {
	p := &Partition{Number: number, store: s}
	p.root = "pombo:{" + p.Name() + "}:"
	p.publications = batch.NewQueue(8192, groupWeight, (*Publication).weight)
	p.accepts, p.turns = p.newReceipt(), p.newReceipt()
	return p
}

// Name is the partition's hash tag, and the name of its queue.
func (p *Partition) Name() string { return "pombo-" + strconv.Itoa(p.Number) }

// A receipt lets a script recognise a repeat of the caller's latest call.
type receipt struct {
	key      string
	sequence int64
}

func (p *Partition) newReceipt() receipt {
	return receipt{key: p.root + "receipt:" + rand.Text()[:16]}
}

func (r *receipt) next() receipt {
	r.sequence++
	return *r
}

func (p *Partition) run(ctx context.Context, script *redis.Script, r receipt, args arguments) *redis.Cmd {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	keys := []string{p.root + "clock", p.root + "receipt", p.root + "absent"}
	if r.sequence > 0 {
		keys[1], args[0] = r.key, r.sequence
	}
	return script.Run(ctx, p.store.redis, keys, args...)
}

func (p *Partition) read(ctx context.Context, script *redis.Script, args arguments) ([]string, error) {
	rows, err := p.run(ctx, script, receipt{}, args).StringSlice()
	return rows, unavailable(err)
}

// write runs a script that does no harm if it runs twice.
func (p *Partition) write(ctx context.Context, script *redis.Script, args arguments) (string, error) {
	return p.writeWith(ctx, script, receipt{}, args)
}

// writeOnce runs a script whose repeat must get the first run's answer.
func (p *Partition) writeOnce(ctx context.Context, script *redis.Script, args arguments) (string, error) {
	r := p.newReceipt()
	answer, err := p.writeWith(ctx, script, r.next(), args)
	if err == nil {
		p.store.redis.Del(ctx, r.key) // it would expire anyway
	}
	return answer, err
}

func (p *Partition) writeWith(ctx context.Context, script *redis.Script, r receipt, args arguments) (string, error) {
	calls, answer, err := p.commit(ctx, script, r, args)
	p.store.call(calls)
	return answer, err
}

func (p *Partition) commit(ctx context.Context, script *redis.Script, r receipt, args arguments) (calls []Call, answer string, err error) {
	reply, err := p.run(ctx, script, r, args).Text()
	if err != nil {
		return nil, "", unavailable(err)
	}
	line, answer, _ := strings.Cut(reply, "\n")
	for fields := strings.Fields(line); len(fields) >= 3; fields = fields[3:] {
		call := Call{Lane: ParseLane(fields[0]), Alarm: Millis(integer(fields[2]))}
		if call.Alarm != 0 {
			call.At = time.Now().Add(time.Duration(integer(fields[1])) * time.Millisecond)
		}
		calls = append(calls, call)
	}
	return calls, answer, nil
}

func (s *Store) call(calls []Call) {
	if len(calls) == 0 {
		return
	}
	select {
	case s.calls <- calls:
	default:
	}
}

// master returns the client of the one server that holds the partition.
func (p *Partition) master(ctx context.Context) (redis.UniversalClient, error) {
	if cluster, ok := p.store.redis.(*redis.ClusterClient); ok {
		return cluster.MasterForKey(ctx, p.root)
	}
	return p.store.redis, nil
}

// integer reads a number that a script wrote.
func integer(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
