package store

import (
	"context"
	"sync"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// Flight is an attempt that is under way. Starting one writes nothing. An owner lists
// its flights once a second so that other nodes can show them, and again when it
// hands its partition over, so that the next owner leaves them alone.
type Flight struct {
	webhook.DeliveryKey
	KeyHash  int64
	Probe    bool // it tests an open breaker
	Deadline webhook.Time
}

// localFlights are this node's flights, which its reads show without waiting for the list.
type localFlights struct {
	mutex sync.Mutex
	all   map[webhook.DeliveryKey]Flight
}

// StartFlight shows an attempt of this node as in flight until EndFlight.
func (s *Store) StartFlight(flight Flight) {
	s.flights.mutex.Lock()
	defer s.flights.mutex.Unlock()
	if s.flights.all == nil {
		s.flights.all = map[webhook.DeliveryKey]Flight{}
	}
	s.flights.all[flight.DeliveryKey] = flight
}

// EndFlight undoes StartFlight.
func (s *Store) EndFlight(key webhook.DeliveryKey) {
	s.flights.mutex.Lock()
	defer s.flights.mutex.Unlock()
	delete(s.flights.all, key)
}

// Flights returns a tenant's attempts in flight. Those of other nodes are up to a second old.
func (s *Store) Flights(ctx context.Context, tenant webhook.TenantID) (map[webhook.DeliveryKey]Flight, error) {
	return s.FlightsBetween(ctx, tenant, tenant)
}

// FlightsBetween is Flights for all tenants with ids from first to last.
func (s *Store) FlightsBetween(ctx context.Context, first, last webhook.TenantID) (map[webhook.DeliveryKey]Flight, error) {
	flights, err := s.listedFlights(ctx, "tenant BETWEEN $2 AND $3", first, last)
	if err != nil {
		return nil, err
	}
	s.flights.mutex.Lock()
	defer s.flights.mutex.Unlock()
	for key, flight := range s.flights.all {
		if key.TenantID >= first && key.TenantID <= last {
			flights[key] = flight
		}
	}
	return flights, nil
}

// InheritedFlights returns the attempts that a partition's earlier owners still have in flight.
func (s *Store) InheritedFlights(ctx context.Context, lease Lease) (map[webhook.DeliveryKey]Flight, error) {
	return s.listedFlights(ctx, "partition = $2 AND epoch < $3", lease.Number, lease.Epoch)
}

func (s *Store) listedFlights(ctx context.Context, where string, args ...any) (map[webhook.DeliveryKey]Flight, error) {
	return read(ctx, s, func(tx *sqldb.Tx) map[webhook.DeliveryKey]Flight {
		flights := map[webhook.DeliveryKey]Flight{}
		query := "SELECT position, tenant, subscription, key_hash, probe = 1, deadline FROM pombo_flights WHERE deadline > $1 AND " + where
		for row := range tx.Query(query, append([]any{s.Now()}, args...)...) {
			var f Flight
			row.Scan(&f.Position, &f.TenantID, &f.Number, &f.KeyHash, &f.Probe, &f.Deadline)
			flights[f.DeliveryKey] = f
		}
		return flights
	})
}

func listFlights(tx *sqldb.Tx, lease Lease, flights []Flight) {
	var keys, rows sqldb.Inputs
	for _, f := range flights {
		keys.Add(f.Position, f.TenantID, f.Number)
		rows.Add(f.Position, f.TenantID, f.Number, f.KeyHash, f.Probe, f.Deadline, lease.Number, lease.Epoch)
	}
	tx.ExecEach("DELETE FROM pombo_flights WHERE "+isDelivery, keys) // an earlier attempt may have left its row
	tx.Insert("pombo_flights", "position, tenant, subscription, key_hash, probe, deadline, partition, epoch", rows)
}

func unlistFlights(tx *sqldb.Tx, lease Lease, landed []webhook.DeliveryKey) {
	var keys sqldb.Inputs
	for _, key := range landed {
		keys.Add(key.Position, key.TenantID, key.Number, lease.Epoch)
	}
	tx.ExecEach("DELETE FROM pombo_flights WHERE "+isDelivery+" AND epoch = $4", keys)
}

func stillListed(tx *sqldb.Tx, lease Lease, results []*webhook.Result) (listed []*webhook.Result) {
	var keys sqldb.Inputs
	for _, result := range results {
		keys.Add(result.Delivery.Position, result.Delivery.TenantID, result.Delivery.Number, lease.Epoch)
	}
	for i := range tx.QueryEach("SELECT 1 FROM pombo_flights WHERE "+isDelivery+" AND epoch = $4", keys) {
		listed = append(listed, results[i])
	}
	return listed
}
