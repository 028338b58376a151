package store

import (
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// readStep keeps each script that reads or retires records to a millisecond or two.
const readStep = 250

// Load returns the records at positions, in their order, with nil for those
// that are not in Redis.
func (s *Store) Load(ctx context.Context, tenant string, positions []Position, parts Parts) ([]*Record, error) {
	return s.PartitionOf(tenant).load(ctx, eventKeys(tenant, positions), parts)
}

func eventKeys(tenant string, positions []Position) []eventKey {
	keys := make([]eventKey, len(positions))
	for i, position := range positions {
		keys[i] = eventKey{tenant, position}
	}
	return keys
}

func (p *Partition) load(ctx context.Context, keys []eventKey, parts Parts) ([]*Record, error) {
	return p.loadUpTo(ctx, keys, math.MaxInt, parts)
}

// loadUpTo stops after the record that brings the data's size past most. It reads
// in steps; a record that leaves Redis between two is absent, never partial.
func (p *Partition) loadUpTo(ctx context.Context, keys []eventKey, most int, parts Parts) ([]*Record, error) {
	records, err := p.readHeaders(ctx, keys)
	if err == nil && parts.Data {
		records = UpToSize(records, most)
		err = p.addData(ctx, keys, records)
	}
	if err == nil && parts.Deliveries {
		err = p.addDeliveries(ctx, records, parts)
	}
	return records, err
}

// UpToSize cuts records after the one that brings their data's size past most.
func UpToSize(records []*Record, most int) []*Record {
	for i, record := range records {
		if record != nil {
			if most -= record.Event.Size; most < 0 {
				return records[:i+1]
			}
		}
	}
	return records
}

func (p *Partition) addData(ctx context.Context, keys []eventKey, records []*Record) error {
	data, err := p.readData(ctx, keys[:len(records)])
	for i := range data {
		switch r := records[i]; {
		case r == nil || r.Event.Erased:
		case data[i] != "":
			r.Event.packed = []byte(data[i])
		default: // erased or retired since its header was read
			again, err := p.readHeaders(ctx, keys[i:i+1])
			if err != nil {
				return err
			}
			if records[i] = again[0]; again[0] != nil && !again[0].Event.Erased {
				records[i] = nil
			}
		}
	}
	return err
}

// readData goes around Lua, which would hash and copy every byte.
func (p *Partition) readData(ctx context.Context, keys []eventKey) ([]string, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	fields := map[string][]string{}
	for _, key := range keys {
		fields[key.tenant] = append(fields[key.tenant], key.position.String())
	}
	pipe, replies := p.store.redis.Pipeline(), map[string]*redis.SliceCmd{}
	for tenant, positions := range fields {
		replies[tenant] = pipe.HMGet(ctx, p.root+tenant+"/data", positions...)
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, unavailable(err)
	}
	for tenant, reply := range replies {
		fields[tenant] = texts(reply.Val())
	}
	data := make([]string, len(keys))
	for i, key := range keys {
		data[i], fields[key.tenant] = fields[key.tenant][0], fields[key.tenant][1:]
	}
	return data, nil
}

func (p *Partition) readHeaders(ctx context.Context, keys []eventKey) ([]*Record, error) {
	records := make([]*Record, 0, len(keys))
	for step := range slices.Chunk(keys, readStep) {
		args := newArguments()
		for _, key := range step {
			args.add(key.tenant, int64(key.position))
		}
		rows, err := p.read(ctx, readHeadersScript, args)
		if err != nil {
			return nil, err
		}
		for i, key := range step {
			record, err := parseRecord(key, rows[2*i], rows[2*i+1])
			if err != nil {
				return nil, err
			}
			records = append(records, record)
		}
	}
	return records, nil
}

func parseRecord(key eventKey, header, lateLanes string) (*Record, error) {
	if header == "" {
		return nil, nil
	}
	event, err := parseHeader(key.tenant, key.position, header)
	record := &Record{Event: event, lanes: slices.Clip(event.Lanes)}
	for lane := range strings.FieldsSeq(lateLanes) {
		record.lanes = append(record.lanes, int(integer(lane)))
	}
	return record, err
}

type deliverySlot struct {
	lane     Lane
	position Position
	into     *Delivery
}

func (p *Partition) addDeliveries(ctx context.Context, records []*Record, parts Parts) error {
	var slots []deliverySlot
	lanes := map[Lane]LaneState{}
	for _, r := range records {
		if r == nil {
			continue
		}
		for _, number := range r.lanes {
			if parts.Lanes == nil || slices.Contains(parts.Lanes, number) {
				r.Deliveries = append(r.Deliveries, Delivery{Lane: number})
			}
		}
		for i := range r.Deliveries {
			lane := Lane{r.Event.Tenant, r.Deliveries[i].Lane}
			slots, lanes[lane] = append(slots, deliverySlot{lane, r.Event.Position, &r.Deliveries[i]}), LaneState{}
		}
	}

	// Lanes first: a deleted one goes only after its deliveries.
	names := slices.Collect(maps.Keys(lanes))
	states, err := p.laneStates(ctx, names)
	if err != nil {
		return err
	}
	for i, lane := range names {
		lanes[lane] = states[i]
	}
	for _, slot := range slots {
		slot.into.Subscription = lanes[slot.lane].ID
	}
	if err := p.readDeliveries(ctx, slots, !parts.NoJournals); err != nil {
		return err
	}
	for i, r := range records {
		if r != nil && slices.ContainsFunc(r.Deliveries, func(d Delivery) bool { return d.Status == "" }) {
			records[i] = nil
		}
	}
	return nil
}

func (p *Partition) readDeliveries(ctx context.Context, slots []deliverySlot, withJournals bool) error {
	for len(slots) > 0 {
		args := newArguments(withJournals)
		for _, slot := range slots[:min(len(slots), readStep)] {
			args.add(slot.lane.String(), int64(slot.position))
		}
		rows, err := p.read(ctx, readDeliveriesScript, args)
		if err != nil {
			return err
		}
		for ; len(rows) > 0; rows, slots = rows[4:], slots[1:] { // the script may stop early
			d := slots[0].into
			d.Status, d.Spot, d.Due, d.journal = Status(rows[0]), Spot(rows[1]), Millis(integer(rows[2])), rows[3]
		}
	}
	return nil
}
