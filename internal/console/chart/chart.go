// Package chart lays out line charts for an SVG of 100 by 100, which the page stretches.
package chart

import (
	"fmt"
	"math"
	"strings"
)

// Series is one line. A value that is NaN leaves a gap.
type Series struct {
	Name    string
	Values  []float64
	Overall float64 // for the legend
}

// Chart is ready to draw.
type Chart struct {
	Title   string
	Ticks   []string // top, middle and bottom
	Lines   []Line
	Columns []Column
}

// Line is a series as SVG paths.
type Line struct {
	Name, Overall string
	Stroke, Area  string
}

// Column is the strip around one moment, and what pointing at it shows.
type Column struct {
	X, Width string
	Text     string
}

// New lays out series that have a value for each of moments. The scale reaches
// at least to least.
func New(title string, moments []string, least float64, format func(float64) string, series ...Series) Chart {
	top := least
	for _, s := range series {
		for _, value := range s.Values {
			if value > top {
				top = roundUp(value)
			}
		}
	}
	c := Chart{Title: title, Ticks: []string{format(top), format(top / 2), format(0)}}
	step := 100 / float64(len(moments)-1)
	for _, s := range series {
		stroke, area := paths(s.Values, step, top)
		c.Lines = append(c.Lines, Line{s.Name, format(s.Overall), stroke, area})
	}
	for i, moment := range moments {
		text := []string{moment}
		for _, s := range series {
			text = append(text, s.Name+": "+format(s.Values[i]))
		}
		c.Columns = append(c.Columns, Column{fmt.Sprintf("%.2f", (float64(i)-0.5)*step), fmt.Sprintf("%.2f", step), strings.Join(text, "\n")})
	}
	return c
}

// roundUp returns a number at or above value whose half reads well too.
func roundUp(value float64) float64 {
	magnitude := math.Pow(10, math.Floor(math.Log10(value)))
	for _, factor := range []float64{1, 2, 3, 4, 6, 8} {
		if value <= factor*magnitude {
			return factor * magnitude
		}
	}
	return 10 * magnitude
}

func paths(values []float64, step, top float64) (stroke, area string) {
	var strokes, areas strings.Builder
	for i := 0; i < len(values); i++ {
		var run strings.Builder
		first := i
		for ; i < len(values) && !math.IsNaN(values[i]); i++ {
			fmt.Fprintf(&run, " %.2f,%.2f", float64(i)*step, 100-100*values[i]/top)
		}
		if i > first {
			fmt.Fprintf(&strokes, "M%sh0", &run) // h0 makes a dot of a lone point
			fmt.Fprintf(&areas, "M%.2f,100%sV100Z", float64(first)*step, &run)
		}
	}
	return strokes.String(), areas.String()
}
