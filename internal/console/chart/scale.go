package chart

import "math"

// Scale returns an axis with room for the highest value.
type Scale func(highest float64) Axis

// Axis places values.
type Axis struct {
	bottom, middle, top float64
	height              func(value float64) float64 // 0 to 1
}

// Linear starts at zero, and reaches at least to least.
func Linear(least float64) Scale {
	return func(highest float64) Axis {
		top := roundUp(max(highest, least))
		return Axis{0, top / 2, top, func(value float64) float64 { return value / top }}
	}
}

// Logarithmic starts at bottom. It keeps a spike from flattening everything else.
func Logarithmic(bottom float64) Scale {
	return func(highest float64) Axis {
		half := 10.0
		for bottom*half*half < highest {
			half *= 10
		}
		height := func(value float64) float64 { return math.Log(max(value/bottom, 1)) / math.Log(half*half) }
		return Axis{bottom, bottom * half, bottom * half * half, height}
	}
}

// roundUp returns a number at or above value whose half reads well too.
func roundUp(value float64) float64 {
	magnitude := math.Pow(10, math.Floor(math.Log10(value)))
	for _, factor := range []float64{1, 2, 4, 6, 8} {
		if value <= factor*magnitude {
			return factor * magnitude
		}
	}
	return 10 * magnitude
}
