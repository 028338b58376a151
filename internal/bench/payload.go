package bench

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"uuid"
)

// mark precedes the event's number in its data, so that it is found in any envelope.
const mark = "~seq"

// An event is what a sender is asked to publish.
type event struct {
	data        []byte
	orderingKey string
	id          string
	tags        []string
}

// An eventMaker makes a workload's events by number.
type eventMaker struct {
	workload workload
	lines    []byte
}

func newEventMaker(w workload) eventMaker {
	const restOfData = 40
	return eventMaker{workload: w, lines: orderLines(w.Size - restOfData)}
}

func (m eventMaker) event(number int) event {
	data := fmt.Appendf(make([]byte, 0, len(m.lines)+48), `{"a":"%s%d~","lines":%s`, mark, number, m.lines)
	if m.workload.Filters > 0 {
		data = fmt.Appendf(data, `,"shard":"%d"`, m.workload.shardOf(number))
	}
	e := event{data: append(data, '}')}
	if m.workload.OrderingKeys > 0 {
		e.orderingKey = "key-" + strconv.Itoa(m.workload.orderingKeyOf(number))
	}
	if m.workload.IDs {
		e.id = uuid.New().String()
	}
	for i := range m.workload.Tags {
		if i == 0 {
			e.tags = append(e.tags, "order:"+strconv.Itoa(number))
		} else {
			e.tags = append(e.tags, fmt.Sprintf("group%d:%d", i, rand.IntN(10_000)))
		}
	}
	return e
}

// unnumbered is an event of the same size that no measurement counts.
func (m eventMaker) unnumbered() event { return event{data: m.lines} }

const typicalTransform = `{"ref": data.a, "kind": type, "at": timestamp, "skus": data.lines.map(line, line.sku)}`

// shardFilter is the CEL expression that matches the events of one shard.
func shardFilter(shard int) string {
	return fmt.Sprintf(`data.shard == "%d"`, shard)
}

// eventNumberIn finds the number of the event that a request's body holds.
func eventNumberIn(body []byte) (number int, found bool) {
	_, rest, _ := bytes.Cut(body, []byte(mark))
	digits, _, _ := bytes.Cut(rest, []byte("~"))
	number, err := strconv.Atoi(string(digits))
	return number, err == nil
}

// orderLines is a JSON array about size bytes long. Its values are random, so
// that it compresses like real data and no better.
func orderLines(size int) []byte {
	var lines [][]byte
	for length := 0; length < size; {
		line := fmt.Appendf(nil, `{"sku":"%016x","name":"item %d","quantity":%d,"cents":%d}`,
			rand.Uint64(), rand.IntN(1e4), 1+rand.IntN(9), rand.IntN(1e6))
		lines = append(lines, line)
		length += len(line) + len(",")
	}
	return slices.Concat([]byte("["), bytes.Join(lines, []byte(",")), []byte("]"))
}
