package subscriptions

import (
	"strings"
	"testing"
)

// BenchmarkFilters is what a tenant's filters add to the publishing of one event.
func BenchmarkFilters(b *testing.B) {
	line := `{"sku":"0123456789abcdef","name":"item 1234","quantity":3,"cents":123456}`
	data := []byte(`{"region":"eu","total":1250,"lines":[` + strings.Repeat(line+",", 12) + line + `]}`)
	for name, shape := range map[string]struct {
		source string
		count  int
	}{
		"one":           {`data.region == "eu"`, 1},
		"a hundred":     {`data.region == "eu" && data.total > 1000`, 100},
		"one with loop": {`data.lines.all(line, line.quantity > 0)`, 1},
	} {
		b.Run(name, func(b *testing.B) {
			f, err := compileFilter(shape.source)
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				event := &Candidate{Type: "order.placed", Data: data}
				for range shape.count {
					if match, err := f.matches(event); !match {
						b.Fatal(match, err)
					}
				}
			}
		})
	}
}
