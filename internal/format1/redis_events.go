package format1

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/webhook"
)

// pageWeight bounds the memory that a page of events takes.
const pageWeight = 2 << 20

// events returns a tenant's next events after a position, oldest first. ids are those of its subscriptions, by lane.
func (p *partition) events(ctx context.Context, tenant string, ids map[int]string, after webhook.Position) ([]*record, error) {
	key := p.root + tenant + "/"
	headers, err := p.redis.ZRangeByScoreWithScores(ctx, key+"events", &redis.ZRangeBy{Min: "(" + after.String(), Max: "+inf", Count: pageLength}).Result()
	if err != nil || len(headers) == 0 {
		return nil, err
	}
	var records []*record
	var positions []string
	for weight := 0; len(records) < len(headers) && weight < pageWeight; {
		header := headers[len(records)]
		r, err := parseHeader(webhook.Position(header.Score), header.Member.(string))
		if err != nil {
			return nil, err
		}
		r.finished = p.finished[r.event.Position]
		records, positions = append(records, r), append(positions, r.event.Position.String())
		weight += r.event.Size + len(r.lanes)*rowWeight
	}

	var data, late *redis.SliceCmd
	err = p.pipelined(ctx, func(pipe redis.Pipeliner) {
		data, late = pipe.HMGet(ctx, key+"data", positions...), pipe.HMGet(ctx, key+"late", positions...)
	})
	if err != nil {
		return nil, err
	}
	byLane := map[int]*lanePage{}
	for i, r := range records {
		r.event.Compressed = []byte(text(data.Val()[i]))
		for number := range strings.FieldsSeq(text(late.Val()[i])) { // the lanes that replays added
			r.lanes = append(r.lanes, int(integer(number)))
		}
		for _, number := range r.lanes {
			if byLane[number] == nil {
				byLane[number] = &lanePage{key: key + strconv.Itoa(number) + "/"}
			}
			byLane[number].positions = append(byLane[number].positions, positions[i])
		}
	}
	if err := p.readLanes(ctx, byLane); err != nil {
		return nil, err
	}
	for i, r := range records {
		for _, number := range r.lanes {
			if d := byLane[number].deliveries[positions[i]]; d.status != "" {
				d.lane, d.subscription = number, ids[number]
				r.deliveries = append(r.deliveries, *d)
			}
		}
	}
	return records, nil
}

func text(reply any) string {
	value, _ := reply.(string) // empty for a field that is absent
	return value
}

// A lanePage is one lane's deliveries of a page of events.
type lanePage struct {
	key        string
	positions  []string
	deliveries map[string]*delivery // by position

	journals *redis.SliceCmd
	byStatus map[webhook.Status]*redis.ZSliceCmd
	refs     []any // "<turn>:<position>:<size>:<ordering key>" of each pending one, as the queues hold it
	byQueue  map[string]*redis.Cmd
}

func (p *partition) readLanes(ctx context.Context, lanes map[int]*lanePage) error {
	err := p.pipelined(ctx, func(pipe redis.Pipeliner) {
		for _, l := range lanes {
			l.journals, l.byStatus = pipe.HMGet(ctx, l.key+"journals", l.positions...), map[webhook.Status]*redis.ZSliceCmd{}
			for _, status := range webhook.Statuses {
				l.byStatus[status] = pipe.ZRangeByScoreWithScores(ctx, l.key+string(status), &redis.ZRangeBy{Min: l.positions[0], Max: l.positions[len(l.positions)-1]})
			}
		}
	})
	if err != nil {
		return err
	}
	err = p.pipelined(ctx, func(pipe redis.Pipeliner) {
		for _, l := range lanes {
			l.takeStatuses()
			l.byQueue = map[string]*redis.Cmd{}
			for _, queue := range []string{backlog, retries} {
				if len(l.refs) > 0 { // the client's own ZMScore cannot tell a score of zero from none
					l.byQueue[queue] = pipe.Do(ctx, append([]any{"ZMSCORE", l.key + queue}, l.refs...)...)
				}
			}
		}
	})
	for _, l := range lanes {
		l.takeQueues()
	}
	return err
}

func (l *lanePage) takeStatuses() {
	l.deliveries = map[string]*delivery{}
	for i, position := range l.positions {
		l.deliveries[position] = &delivery{journal: text(l.journals.Val()[i])}
	}
	for status, members := range l.byStatus {
		for _, member := range members.Val() {
			if d := l.deliveries[webhook.Position(member.Score).String()]; d != nil {
				if d.status = status; status == webhook.Pending {
					l.refs = append(l.refs, member.Member)
				}
			}
		}
	}
}

func (l *lanePage) takeQueues() {
	for queue, reply := range l.byQueue {
		scores, _ := reply.Slice() // readLanes returns its error
		for i, score := range scores {
			// A score is a number or a string, by the version of the protocol.
			if due, err := strconv.ParseFloat(fmt.Sprint(score), 64); err == nil {
				d := l.deliveries[strings.Split(text(l.refs[i]), ":")[1]]
				d.queue, d.due = queue, millis(due)
			}
		}
	}
}
