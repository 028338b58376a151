package bench

import (
	"errors"
	"time"
)

// A workload says what is published, and how the endpoints behave.
type workload struct {
	Tenants       int     `default:"100" help:"Tenants that the events are spread over."`
	Subscriptions int     `name:"subs" default:"1" help:"Subscriptions that get each event: the fan-out."`
	Events        int     `default:"20000" help:"Events to publish."`
	Size          int     `default:"1024" help:"Bytes of data in an event."`
	Publishers    int     `name:"conc" default:"64" help:"Concurrent publishers."`
	Batch         int     `default:"1" help:"Events in a publish call (pombo only)."`
	Rate          float64 `placeholder:"N" help:"Events a second, open loop. Without it, as fast as they are accepted."`
	Stored        int     `placeholder:"N" help:"Events to publish and deliver first, so that the store is not empty (pombo only)."`

	OrderingKeys int  `placeholder:"N" help:"Order the subscriptions, over N keys in each tenant, and check the order of first arrivals (pombo only)."`
	Filters      int  `placeholder:"N" help:"Make each subscription N times, with CEL filters of which an event matches one (pombo only)."`
	Tags         int  `placeholder:"N" help:"Give each event N tags: one of its own, and others that many share (pombo only)."`
	IDs          bool `name:"ids" help:"Give each event a random UUID as its id (pombo only)."`
	Transform    bool `help:"Give each subscription a transform that picks a few fields (pombo only)."`

	Delay   time.Duration `placeholder:"DURATION" help:"Time an endpoint takes to answer."`
	Fail    float64       `placeholder:"SHARE" help:"Share of replies, 0 to 1, that are a 500. First attempts are timed; retries are not waited for."`
	CertDir string        `name:"https" placeholder:"DIR" help:"Receive over HTTPS, with what the certificate command wrote to DIR."`
	Hang    int           `placeholder:"N" help:"Extra tenants whose endpoints never answer."`
	Flood   int           `placeholder:"N" help:"Events published to those tenants before the measurement."`

	Limit time.Duration `default:"60s" help:"Stop after this long, beyond what --rate needs."`
}

func (w workload) check() error {
	switch {
	case min(w.Tenants, w.Subscriptions, w.Events, w.Size, w.Publishers, w.Batch) < 1:
		return errors.New("--tenants, --subs, --events, --size, --conc and --batch must be at least 1")
	case min(w.Stored, w.OrderingKeys, w.Filters, w.Tags, w.Hang, w.Flood) < 0 || w.Rate < 0 || w.Delay < 0:
		return errors.New("--stored, --ordering-keys, --filters, --tags, --hang, --flood, --rate and --delay must not be negative")
	case w.Fail < 0 || w.Fail > 1:
		return errors.New("--fail must be from 0 to 1, such as 0.1 for 10%")
	case w.Flood > 0 && w.Hang == 0:
		return errors.New("--flood needs --hang: the tenants to flood")
	case w.Stored > 0 && w.Filters > 0:
		return errors.New("--stored and --filters cannot be used together")
	case w.Limit <= 0:
		return errors.New("--limit must be more than 0s")
	}
	return nil
}

// plain leaves out the features that only pombo's API has.
func (w workload) plain() workload {
	w.Batch, w.Stored, w.OrderingKeys, w.Filters = 1, 0, 0, 0
	w.Tags, w.IDs, w.Transform = 0, false, false
	return w
}

// calls is how many publish calls the events take.
func (w workload) calls() int {
	return (w.Events + w.Batch - 1) / w.Batch
}

func (w workload) callOf(event int) int {
	return event / w.Batch
}

func (w workload) tenantOf(event int) int {
	return w.callOf(event) % w.Tenants
}

// placeInTenant numbers a tenant's own events from 0, so that each tenant uses
// every ordering key and filter, whatever the number of tenants.
func (w workload) placeInTenant(event int) int {
	return w.callOf(event)/w.Tenants*w.Batch + event%w.Batch
}

func (w workload) orderingKeyOf(event int) int {
	return w.placeInTenant(event) % w.OrderingKeys
}

// shards is how many groups of subscriptions a tenant has. An event is for one of them.
func (w workload) shards() int {
	return max(w.Filters, 1)
}

func (w workload) shardOf(event int) int {
	return w.placeInTenant(event) % w.shards()
}

// dueAfter is how long after the start an event is due: at once, with no rate.
func (w workload) dueAfter(event int) time.Duration {
	if w.Rate == 0 {
		return 0
	}
	return time.Duration(float64(event) / w.Rate * float64(time.Second))
}
