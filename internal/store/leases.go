package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// LeaseTime is how long a node and its leases outlast its last heartbeat.
const LeaseTime = 4 * time.Second

const postgresPartitions = 4

// Partition is the tenants whose deliveries one node makes: those whose id leaves
// the remainder Number when it is divided by Of.
type Partition struct{ Number, Of int }

// PartitionOf returns the number of a tenant's partition, among count.
func PartitionOf(tenant webhook.TenantID, count int) int { return int(tenant) % count }

// Lease is one node's ownership of a partition. Each new owner has a higher epoch.
type Lease struct {
	Partition
	Epoch int64
}

// Node is a running pombo.
type Node struct {
	ID       string
	Delivers bool // false if it only serves the API
	Alone    bool // it has a private Redis, which no other node could reach
}

// ErrOtherNodes refuses a node that does not fit those that are running. A node that
// was killed counts as running for up to LeaseTime.
var ErrOtherNodes = errors.New("other nodes are using the database")

// Join adds a node, and returns the number of partitions. wanted changes that
// number unless it is zero, which it may do only while no other node runs.
func (s *Store) Join(ctx context.Context, node Node, wanted int) (partitions int, err error) {
	err = s.db.Write(ctx, func(tx *sqldb.Tx) error {
		if tx.Lock("nodes"); getMeta(tx, metaRestoring) != "" {
			return ErrRestoring
		}
		partitions = getMetaNumber(tx, metaPartitions)
		alone, otherIsAlone := true, false // only one process can serve a SQLite file
		if s.db.File() == "" {
			alone = !tx.Get("SELECT alone = 1 FROM pombo_nodes WHERE expires > $1 AND id <> $2", s.Now(), node.ID).Scan(&otherIsAlone)
		}
		switch {
		case !alone && (node.Alone || otherIsAlone):
			return fmt.Errorf("%w; give all of them the same --redis", ErrOtherNodes)
		case wanted != 0 && wanted != partitions && !alone:
			return fmt.Errorf("--partitions: %w, with %d partitions; leave the flag out, or stop them all first", ErrOtherNodes, partitions)
		case wanted != 0:
			partitions = wanted
		case partitions == 0 && s.db.File() == "":
			partitions = postgresPartitions
		case partitions == 0:
			partitions = 1
		}
		if alone {
			resetLeases(tx, partitions)
		}
		s.touch(tx, node)
		return nil
	})
	return partitions, err
}

// resetLeases keeps the epochs, so that a frozen node which wakes up later is still refused.
func resetLeases(tx *sqldb.Tx, partitions int) {
	setMeta(tx, metaPartitions, strconv.Itoa(partitions))
	tx.Exec("DELETE FROM pombo_nodes")
	for number := range partitions {
		tx.Exec("INSERT INTO pombo_leases (partition, epoch, expires) VALUES ($1, 0, 0) ON CONFLICT (partition) DO NOTHING", number)
	}
	if tx.Get("SELECT 1 FROM pombo_leases WHERE expires > 0").Scan(new(int)) {
		tx.Exec("DELETE FROM pombo_flights") // their owner died; a node that has left in good order may still be finishing its own
	}
	tx.Exec("UPDATE pombo_leases SET epoch = epoch + 1, expires = 0")
}

func (s *Store) touch(tx *sqldb.Tx, node Node) {
	tx.Exec("INSERT INTO pombo_nodes (id, delivers, alone, expires) VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO UPDATE SET expires = $4",
		node.ID, node.Delivers, node.Alone, s.Now().Add(LeaseTime))
}

// Heartbeat is what a node learns when it says that it is alive.
type Heartbeat struct {
	Partitions int
	Workers    []string // the live nodes that deliver, in order
	Renewed    []Lease
}

// Heartbeat keeps a node, and those of its leases that nobody has taken, for another LeaseTime.
func (s *Store) Heartbeat(ctx context.Context, node Node, held []Lease) (beat Heartbeat, err error) {
	err = s.db.Write(ctx, func(tx *sqldb.Tx) error {
		s.touch(tx, node)
		for _, lease := range held {
			const renew = "UPDATE pombo_leases SET expires = $3 WHERE partition = $1 AND epoch = $2 AND expires > 0 RETURNING 1"
			if tx.Get(renew, lease.Number, lease.Epoch, s.Now().Add(LeaseTime)).Scan(new(int)) {
				beat.Renewed = append(beat.Renewed, lease)
			}
		}
		for row := range tx.Query("SELECT id FROM pombo_nodes WHERE delivers = 1 AND expires > $1 ORDER BY id", s.Now()) {
			var id string
			row.Scan(&id)
			beat.Workers = append(beat.Workers, id)
		}
		beat.Partitions = getMetaNumber(tx, metaPartitions)
		return nil
	})
	return beat, err
}

// Acquire takes a partition that has no owner, or whose owner's lease has run out.
func (s *Store) Acquire(ctx context.Context, partition Partition) (lease Lease, acquired bool, err error) {
	lease.Partition = partition
	err = s.db.Write(ctx, func(tx *sqldb.Tx) error {
		var expired webhook.Time
		const free = "SELECT epoch + 1, expires FROM pombo_leases WHERE partition = $1 AND expires < $2 FOR UPDATE"
		if acquired = tx.Get(free, partition.Number, s.Now()).Scan(&lease.Epoch, &expired); !acquired {
			return nil
		}
		tx.Exec("UPDATE pombo_leases SET epoch = $2, expires = $3 WHERE partition = $1", partition.Number, lease.Epoch, s.Now().Add(LeaseTime))
		if expired != 0 { // the last owner is dead or frozen, so its attempts are made again
			tx.Exec("DELETE FROM pombo_flights WHERE partition = $1 AND epoch = $2", partition.Number, lease.Epoch-1)
		}
		tx.Exec("DELETE FROM pombo_flights WHERE partition = $1 AND deadline < $2", partition.Number, s.Now())
		return nil
	})
	return lease, acquired && err == nil, err
}

// Release gives a partition up, so that another node can take it at once.
func (s *Store) Release(ctx context.Context, lease Lease) error {
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Exec("UPDATE pombo_leases SET expires = 0 WHERE partition = $1 AND epoch = $2", lease.Number, lease.Epoch)
		return nil
	})
}

// Leave removes a node, and any that died long ago, so that the others share out its partitions.
func (s *Store) Leave(ctx context.Context, node Node) error {
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Exec("DELETE FROM pombo_nodes WHERE id = $1 OR expires < $2", node.ID, s.Now().Add(-time.Hour))
		return nil
	})
}
