package bench

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

type tableCommand struct {
	Pombo      string        `default:"./pombo" help:"The pombo binary to measure."`
	Postgres   string        `placeholder:"URL" help:"A PostgreSQL on loopback, on which to measure pombo as well as on SQLite. Each run gets a new database."`
	OutpostURL string        `placeholder:"URL" help:"A running Outpost to measure too, on loopback."`
	OutpostKey string        `env:"OUTPOST_API_KEY" placeholder:"KEY" help:"Its API key."`
	Rows       []string      `default:"${standard_rows}" placeholder:"NAME" help:"The rows to measure. By default: ${standard_rows}. On request: ${extra_rows}."`
	Runs       int           `default:"3" help:"Times to measure each row."`
	Events     int           `placeholder:"N" help:"Events in a run, in place of each row's own number."`
	Limit      time.Duration `default:"5m" help:"Stop a run after this long, beyond what its rate needs."`
	Dir        string        `default:"/var/tmp" help:"Where pombo's data and log go for the length of a run. Use a real disk: in memory, fsync is free."`
}

// A comparison is one row's runs.
type comparison struct {
	row      row
	workload workload
	postgres string      // the server that pombo uses, or "" for SQLite
	twin     *comparison // the same row on PostgreSQL, which shares the other senders' runs

	relay, pombo, outpost []result  // by run
	pomboPeakRSS          int       // bytes, over all runs
	pomboCPU              []float64 // microseconds for each delivery, by run
}

// A table is the table command under way.
type table struct {
	tableCommand
	console console
	workDir string
	relay   target
	faults  []error
}

// Run prints the table even if some runs were faulty, and then reports those as an error.
func (cmd tableCommand) Run(ctx context.Context, c console) error {
	if cmd.Runs < 1 {
		return errors.New("--runs must be at least 1")
	}
	if _, err := exec.LookPath(cmd.Pombo); err != nil {
		return fmt.Errorf("%w: build it with `go build ./cmd/pombo`, or give its path with --pombo", err)
	}
	workDir, err := os.MkdirTemp(cmd.Dir, "pombo-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(workDir)
	t := &table{tableCommand: cmd, console: c, workDir: workDir}

	comparisons, err := t.plan()
	if err != nil {
		return err
	}
	relay, err := t.startRelay(ctx)
	if err != nil {
		return err
	}
	defer relay.stop()
	t.relay = target{Driver: pomboDriver, URL: relay.url}

	// Senders take turns, so that a change in the machine's speed touches them alike.
	for run := range t.Runs {
		for _, comparison := range comparisons {
			fmt.Fprintf(c.progress, "Run %d of %d: %s\n", run+1, t.Runs, comparison.row.title)
			if err := t.compareOnce(ctx, comparison); err != nil {
				return err
			}
		}
	}
	writeReport(c.out, withTwins(comparisons), t.faults)
	if len(t.faults) > 0 {
		return errors.New("some runs were faulty: they are listed under the table")
	}
	return nil
}

func (t *table) plan() ([]*comparison, error) {
	if len(t.Rows) == 0 {
		return nil, errors.New("--rows names no row")
	}
	var comparisons []*comparison
	for _, name := range t.Rows {
		r, err := findRow(name)
		if err != nil {
			return nil, err
		}
		if t.Events != 0 {
			r = r.withEvents(t.Events)
		}
		w, err := r.workload()
		if err != nil {
			return nil, err
		}
		w.Limit = t.Limit
		if w.CertDir != "" {
			w.CertDir = t.workDir
		}
		c := &comparison{row: r, workload: w}
		if t.Postgres != "" {
			r.title = "the same on PostgreSQL"
			c.twin = &comparison{row: r, workload: w, postgres: t.Postgres}
		}
		comparisons = append(comparisons, c)
	}
	return comparisons, nil
}

func withTwins(comparisons []*comparison) (all []*comparison) {
	for _, c := range comparisons {
		if all = append(all, c); c.twin != nil {
			c.twin.relay, c.twin.outpost = c.relay, c.outpost
			all = append(all, c.twin)
		}
	}
	return all
}

// startRelay gives the relay a process of its own, as the other senders have.
func (t *table) startRelay(ctx context.Context) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if err := writeCertificate(t.workDir); err != nil {
		return nil, err
	}
	return startProcess(ctx, filepath.Join(t.workDir, "relay.log"), self, "relay", "--ca-file", certFile(t.workDir))
}

func (t *table) compareOnce(ctx context.Context, c *comparison) error {
	if err := t.measureInto(ctx, &c.relay, c.row, "relay", t.relay, relayWorkload(c.workload)); err != nil {
		return err
	}
	if err := t.measureFreshPombo(ctx, c); err != nil {
		return err
	}
	if c.twin != nil {
		if err := t.measureFreshPombo(ctx, c.twin); err != nil {
			return err
		}
	}
	if t.OutpostURL == "" || !suitsOutpost(c.workload) {
		return nil
	}
	defer awaitQuiet(ctx)
	outpost := target{Driver: outpostDriver, URL: t.OutpostURL, APIKey: t.OutpostKey}
	return t.measureInto(ctx, &c.outpost, c.row, "Outpost", outpost, c.workload.plain())
}

// measureFreshPombo starts pombo on an empty store, with no setting but those it needs to reach the receiver.
func (t *table) measureFreshPombo(ctx context.Context, c *comparison) error {
	dataDir, apiKey := filepath.Join(t.workDir, "data"), rand.Text()+rand.Text()
	defer os.RemoveAll(dataDir)
	args := []string{"serve", "--data-dir", dataDir, "--api-key", apiKey, "--allow-network", "127.0.0.0/8"}
	if c.workload.CertDir != "" {
		args = append(args, "--ca-file", certFile(c.workload.CertDir))
	}
	name := "pombo"
	if c.postgres != "" {
		name = "pombo on PostgreSQL"
		location, drop, err := newDatabase(ctx, c.postgres)
		if err != nil {
			return fmt.Errorf("--postgres: %w", err)
		}
		defer drop()
		args = append(args, "--database", location)
	}
	p, err := startProcess(ctx, filepath.Join(t.workDir, "pombo.log"), t.Pombo, args...)
	if err != nil {
		return err
	}
	defer p.stop()

	err = t.measureInto(ctx, &c.pombo, c.row, name, target{Driver: pomboDriver, URL: p.url, APIKey: apiKey}, c.workload)
	c.pomboPeakRSS = max(c.pomboPeakRSS, p.peakRSS())
	if err == nil && c.workload.Stored == 0 {
		c.pomboCPU = append(c.pomboCPU, float64(p.cpuTime().Microseconds())/float64(max(1, c.pombo[len(c.pombo)-1].Delivered)))
	}
	return err
}

func (t *table) measureInto(ctx context.Context, results *[]result, r row, senderName string, sender target, w workload) error {
	res, err := measure(ctx, sender, w)
	if err != nil {
		return fmt.Errorf("%s, row %s: %w", senderName, r.name, err)
	}
	*results = append(*results, res)
	fmt.Fprintf(t.console.progress, "  %-20s %s, p99 %s\n", senderName, formatRate(res.DeliveryRate), formatMillis(res.P99))
	if fault := res.fault(); fault != nil {
		t.faults = append(t.faults, fmt.Errorf("%s, row %s, run %d: %w", senderName, r.name, len(*results), fault))
	}
	return nil
}
