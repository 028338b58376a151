package bench

import (
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/dustin/go-humanize"
)

const notMeasured = "–"

// A metric is the figure by which a row compares senders.
type metric struct {
	of          func(result) float64
	format      func(float64) string
	formatRatio func(float64) string
}

var (
	throughput = metric{func(r result) float64 { return r.DeliveryRate }, formatRate, formatRateRatio}
	latency    = metric{func(r result) float64 { return r.P99 }, formatMillis, formatLatencyRatio}
)

// metricOf is latency at a fixed rate, where every sender's throughput is the same.
func metricOf(w workload) metric {
	if w.Rate > 0 {
		return latency
	}
	return throughput
}

// A column is a heading, and how to fill the cells under it.
type column struct {
	heading string
	cell    func(*comparison) string
}

func columnsFor(comparisons []*comparison) []column {
	columns := []column{
		{"workload", func(c *comparison) string { return c.row.title }},
		{"flags", func(c *comparison) string { return formatCode(c.row.flags) }},
		{"pombo", func(c *comparison) string { return c.median(c.pombo) }},
		{"relay", func(c *comparison) string { return c.median(c.relay) }},
		{"against the relay", func(c *comparison) string { return c.medianRatio(c.relay) }},
	}
	if slices.ContainsFunc(comparisons, func(c *comparison) bool { return len(c.outpost) > 0 }) {
		columns = append(columns,
			column{"Outpost", func(c *comparison) string { return c.median(c.outpost) }},
			column{"against Outpost", func(c *comparison) string { return c.medianRatio(c.outpost) }},
		)
	}
	columns = append(columns, column{"pombo's CPU for each", func(c *comparison) string {
		return formatMedian(c.pomboCPU, func(micros float64) string { return fmt.Sprintf("%.0f µs", micros) })
	}})
	return append(columns, column{"pombo's peak RSS", func(c *comparison) string { return formatMegabytes(c.pomboPeakRSS) }})
}

func writeReport(out io.Writer, comparisons []*comparison, faults []error) {
	columns := columnsFor(comparisons)
	writeLine := func(cell func(column) string) {
		for _, col := range columns {
			fmt.Fprintf(out, "| %s ", cell(col))
		}
		fmt.Fprintln(out, "|")
	}
	writeLine(func(col column) string { return col.heading })
	writeLine(func(column) string { return "---" })
	for _, c := range comparisons {
		writeLine(func(col column) string { return col.cell(c) })
	}

	fmt.Fprintf(out, "\nRates are deliveries a second. Figures and ratios are medians of interleaved runs (%d of each), on %s/%s with %d CPUs.\n",
		len(comparisons[0].pombo), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Fprintln(out, "Only pombo is given batches, stored events, ordering, filters and endpoints that hang. Its CPU and peak RSS leave out Redis and PostgreSQL.")
	if len(faults) > 0 {
		fmt.Fprint(out, "\nFaulty runs, whose figures cannot be trusted:\n\n")
	}
	for _, fault := range faults {
		fmt.Fprintf(out, "- %v\n", fault)
	}
}

func (c *comparison) median(results []result) string {
	m := metricOf(c.workload)
	var figures []float64
	for _, res := range results {
		figures = append(figures, m.of(res))
	}
	return formatMedian(figures, m.format)
}

// medianRatio divides run by run, so that each ratio is of figures taken moments apart.
func (c *comparison) medianRatio(others []result) string {
	m := metricOf(c.workload)
	var ratios []float64
	for run, other := range others {
		if other.Delivered > 0 && c.pombo[run].Delivered > 0 {
			ratios = append(ratios, m.of(c.pombo[run])/m.of(other))
		}
	}
	return formatMedian(ratios, m.formatRatio)
}

func formatMedian(figures []float64, format func(float64) string) string {
	n := len(figures)
	if n == 0 {
		return notMeasured
	}
	slices.Sort(figures)
	return format((figures[(n-1)/2] + figures[n/2]) / 2)
}

func formatRate(perSecond float64) string {
	return humanize.Comma(int64(perSecond)) + "/s"
}

func formatMillis(millis float64) string {
	return fmt.Sprintf("%.2f ms", millis)
}

func formatRateRatio(ratio float64) string {
	return fmt.Sprintf("%.2f×", ratio)
}

func formatLatencyRatio(ratio float64) string {
	if ratio < 1 {
		return fmt.Sprintf("%.1f× lower", 1/ratio)
	}
	return fmt.Sprintf("%.1f× higher", ratio)
}

func formatMegabytes(bytes int) string {
	if bytes == 0 {
		return notMeasured
	}
	return fmt.Sprintf("%.0f MB", float64(bytes)/1e6)
}

func formatCode(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}
