package bench

import (
	"strings"
	"testing"
)

func TestReportHoldsMediansOfFiguresAndOfRatios(t *testing.T) {
	runs := func(figures ...float64) (results []result) {
		for _, figure := range figures {
			results = append(results, result{Delivered: 1, DeliveryRate: figure, P99: figure})
		}
		return results
	}
	var out strings.Builder
	writeReport(&out, []*comparison{
		{
			row:   row{title: "rate"},
			pombo: runs(9000, 1000, 4000), relay: runs(10000, 5000, 40000), outpost: runs(1000, 500, 1000),
			pomboPeakRSS: 81_400_000, pomboCPU: []float64{100, 300, 120},
		},
		{
			row: row{title: "p99", flags: "--rate 200"}, workload: workload{Rate: 200},
			pombo: runs(2, 4), relay: runs(1, 1), outpost: runs(20, 40),
		},
		{row: row{title: "no Outpost"}, pombo: runs(1), relay: runs(2)},
	}, nil)

	want := strings.Join([]string{
		"| workload | flags | pombo | relay | against the relay | Outpost | against Outpost | pombo's CPU for each | pombo's peak RSS |",
		"| --- | --- | --- | --- | --- | --- | --- | --- | --- |",
		"| rate |  | 4,000/s | 10,000/s | 0.20× | 1,000/s | 4.00× | 120 µs | 81 MB |",
		"| p99 | `--rate 200` | 3.00 ms | 1.00 ms | 3.0× higher | 30.00 ms | 10.0× lower | – | – |",
		"| no Outpost |  | 1/s | 2/s | 0.50× | – | – | – | – |",
	}, "\n")
	if !strings.HasPrefix(out.String(), want) {
		t.Errorf("got:\n%s\nwant it to start with:\n%s", &out, want)
	}
}
