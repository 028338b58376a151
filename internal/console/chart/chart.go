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
	Bad     bool    // it counts failures
}

// AsBad returns the series in the colour of failure.
func (s Series) AsBad() Series {
	s.Bad = true
	return s
}

// Chart is ready to draw.
type Chart struct {
	Title    string
	From, To string   // the first moment and the last
	Ticks    []string // top, middle and bottom
	Lines    []Line
	Columns  []Column
}

// Line is a series as SVG paths.
type Line struct {
	Name, Overall string
	Stroke, Area  string
	Dots          string // the values that have a gap on both sides
	Bad           bool
}

// Column is the strip around one moment, and what pointing at it shows.
type Column struct {
	X, Width string
	Text     string
}

// New lays out series that have a value for each of moments.
func New(title string, moments []string, scale Scale, format func(float64) string, series ...Series) Chart {
	highest := 0.0
	for _, s := range series {
		for _, value := range s.Values {
			if value > highest { // which NaN never is
				highest = value
			}
		}
	}
	axis := scale(highest)
	c := Chart{Title: title, From: moments[0], To: moments[len(moments)-1], Ticks: []string{format(axis.top), format(axis.middle), format(axis.bottom)}}
	step := 100 / float64(len(moments)-1)
	for _, s := range series {
		stroke, area, dots := paths(s.Values, step, axis)
		c.Lines = append(c.Lines, Line{s.Name, format(s.Overall), stroke, area, dots, s.Bad})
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

func paths(values []float64, step float64, axis Axis) (stroke, area, dots string) {
	var strokes, areas, points strings.Builder
	for i := 0; i < len(values); i++ {
		var run strings.Builder
		first := i
		for ; i < len(values) && !math.IsNaN(values[i]); i++ {
			fmt.Fprintf(&run, " %.2f,%.2f", float64(i)*step, 100-100*axis.height(values[i]))
		}
		switch {
		case i == first+1:
			fmt.Fprintf(&points, "M%sh0", &run) // a line of no length, with round ends
		case i > first:
			fmt.Fprintf(&strokes, "M%s", &run)
			fmt.Fprintf(&areas, "M%.2f,100%sV100Z", float64(first)*step, &run)
		}
	}
	return strokes.String(), areas.String(), points.String()
}
