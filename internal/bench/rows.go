package bench

import (
	"fmt"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// A row is a workload of the table, written as the flags that repeat it with the run command.
type row struct {
	name, title, flags string
}

var standardRows = []row{
	{"default", "1 KiB, 100 tenants, one event a call", ""},
	{"fan-out", "fan-out to 10", "--subs 10"},
	{"hot", "one hot subscription", "--tenants 1"},
	{"large", "20 KiB events", "--size 20480"},
	{"batch", "batches of 100", "--batch 100"},
	{"latency", "p99 at 200 events a second", "--rate 200 --events 4000"},
	{"hang", "p99 beside 10 endpoints that hang", "--rate 200 --events 4000 --hang 10 --flood 5000"},
	{"tenants", "10,000 tenants", "--tenants 10000"},
}

// extraRows run only when they are named.
var extraRows = []row{
	{"https", "HTTPS endpoints", "--https DIR"},
	{"slow", "endpoints that take 200 ms", "--delay 200ms"},
	{"failing", "10% of replies are a 500", "--fail 0.1"},
	{"ordered", "ordered, 10 keys a tenant", "--ordering-keys 10"},
	{"hot-ordered", "one subscription, ordered over 1,000 keys", "--tenants 1 --ordering-keys 1000"},
	{"stored", "1,000,000 events already stored", "--stored 1000000"},
	{"hang-1000", "p99 beside 1,000 endpoints that hang", "--rate 200 --events 4000 --hang 1000 --flood 200000"},
	{"huge", "1 MB events", "--size 1000000 --events 1000"},
	{"tags", "two tags on each event", "--tags 2"},
	{"ids", "random UUIDs as ids", "--ids"},
	{"transform", "a transform", "--transform"},
	{"filtered", "100 filtered subscriptions a tenant", "--filters 100"},
}

// rowNames are the variables in the table command's help.
func rowNames() kong.Vars {
	join := func(rows []row) string {
		names := make([]string, len(rows))
		for i, r := range rows {
			names[i] = r.name
		}
		return strings.Join(names, ",")
	}
	return kong.Vars{"standard_rows": join(standardRows), "extra_rows": join(extraRows)}
}

func findRow(name string) (row, error) {
	for _, r := range slices.Concat(standardRows, extraRows) {
		if r.name == name {
			return r, nil
		}
	}
	return row{}, fmt.Errorf("there is no row %q: pombo-bench table --help lists them", name)
}

// withEvents relies on the last of a repeated flag being the one that counts.
func (r row) withEvents(events int) row {
	r.flags = strings.TrimSpace(fmt.Sprintf("%s --events %d", r.flags, events))
	return r
}

func (r row) workload() (workload, error) {
	var w workload
	_, err := kong.Must(&w).Parse(strings.Fields(r.flags))
	return w, err
}

// relayWorkload is the nearest that the relay can run. Endpoints that hang
// would take all of its slots.
func relayWorkload(w workload) workload {
	w.Hang, w.Flood = 0, 0
	return w.plain()
}

// suitsOutpost is false where a sender that we did not start would not trust
// the receiver, or would be left with retries that slow every later run.
func suitsOutpost(w workload) bool {
	return w.CertDir == "" && w.Hang == 0 && w.Fail == 0
}
