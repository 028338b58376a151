package chart_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/pombo/pombo/internal/console/chart"
)

func plain(value float64) string { return fmt.Sprint(value) }

func TestLinesShareARoundScaleAndBreakAtGaps(t *testing.T) {
	gap := math.NaN()
	c := chart.New("", []string{"a", "b", "c", "d", "e"}, chart.Linear(1), plain,
		chart.Series{Name: "low", Values: []float64{0, 10, gap, 20, gap}},
		chart.Series{Name: "high", Values: []float64{gap, gap, gap, gap, 35}})
	if !slices.Equal(c.Ticks, []string{"40", "20", "0"}) {
		t.Errorf("the ticks are %v", c.Ticks)
	}
	if got := c.Lines[0]; got.Stroke != "M 0.00,100.00 25.00,75.00" || got.Dots != "M 75.00,50.00h0" {
		t.Errorf("the line is %+v", got)
	}
	if got := c.Columns[1].Text; got != "b\nlow: 10\nhigh: NaN" {
		t.Errorf("the second column says %q", got)
	}
}

func TestASmallCountHasWholeTicks(t *testing.T) {
	c := chart.New("", []string{"a", "b"}, chart.Linear(2), plain, chart.Series{Values: []float64{0, 3}})
	if !slices.Equal(c.Ticks, []string{"4", "2", "0"}) {
		t.Errorf("the ticks are %v", c.Ticks)
	}
}

func TestALogarithmicScaleGivesEachPowerOfTenTheSameRoom(t *testing.T) {
	c := chart.New("", []string{"a", "b", "c"}, chart.Logarithmic(1), plain, chart.Series{Values: []float64{0.5, 10, 1000}})
	if got := c.Lines[0].Stroke; got != "M 0.00,100.00 50.00,75.00 100.00,25.00" || !slices.Equal(c.Ticks, []string{"10000", "100", "1"}) {
		t.Errorf("the line is %s, and the ticks are %v", got, c.Ticks)
	}
}
