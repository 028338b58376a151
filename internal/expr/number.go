package expr

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// Numbers are exact up to these sizes. Past them they are floating point.
const (
	exactDigits = 1000
	exactBits   = 8192
)

// A number is one that does not fit a types.Int or types.Uint as it is written.
// CEL sees a double, but 19.99 * 100 is 1999 and 1.50 keeps its last digit.
type number struct {
	opaque
	near    float64
	written string   // in the event's data
	exact   *big.Rat // if it was calculated
}

func (*number) Type() ref.Type { return types.DoubleType }

func readNumber(written string) ref.Val {
	if len(written) <= 20 && written != "-0" && !strings.ContainsAny(written, ".eE") {
		if signed, err := strconv.ParseInt(written, 10, 64); err == nil {
			return types.Int(signed)
		}
		if unsigned, err := strconv.ParseUint(written, 10, 64); err == nil {
			return types.Uint(unsigned)
		}
	}
	near, _ := strconv.ParseFloat(written, 64) // out of range gives an infinity
	return &number{near: near, written: written}
}

// nearest returns the float64 that is closest to a number.
func nearest(v ref.Val) (near float64, ok bool) {
	switch v := v.(type) {
	case types.Int:
		return float64(v), true
	case types.Uint:
		return float64(v), true
	case types.Double:
		return float64(v), true
	case *number:
		return v.near, true
	default:
		return 0, false
	}
}

func isNumber(v ref.Val) bool {
	_, ok := nearest(v)
	return ok
}

// exactly returns a number as a fraction, which the caller must not change, or nil if it is too large or not finite.
func exactly(v ref.Val) *big.Rat {
	var written string
	switch v := v.(type) {
	case types.Int:
		return new(big.Rat).SetInt64(int64(v))
	case types.Uint:
		return new(big.Rat).SetUint64(uint64(v))
	case types.Double:
		written = strconv.FormatFloat(float64(v), 'g', -1, 64)
	case *number:
		if v.written == "" {
			return v.exact
		}
		written = v.written
	}
	if len(written) > exactDigits {
		return nil
	}
	if at := strings.IndexAny(written, "eE"); at >= 0 && len(strings.TrimLeft(written[at+1:], "+-0")) > 3 {
		return nil
	}
	exact, _ := new(big.Rat).SetString(written)
	return exact
}

// fraction calls exactly, and charges for the conversion and for one operation on the result.
func (e *evaluation) fraction(v ref.Val) *big.Rat {
	exact := exactly(v)
	if e.Spend(2 * callCost); exact != nil {
		e.Spend(8 * int64(exact.Num().BitLen()+exact.Denom().BitLen()))
	}
	return exact
}

// wholeNumber returns the value of a number that is whole, however it was written.
func wholeNumber(v ref.Val) (int64, bool) {
	if i, ok := v.(types.Int); ok {
		return int64(i), true
	}
	near, ok := nearest(v)
	return int64(near), ok && near == math.Trunc(near) && math.Abs(near) < 1<<53
}

func (e *evaluation) compareNumbers(a, b ref.Val) (order int, ok bool) {
	if a, ok := a.(types.Int); ok {
		if b, ok := b.(types.Int); ok {
			return cmp.Compare(a, b), true
		}
	}
	x, _ := nearest(a)
	y, ok := nearest(b)
	if !ok || math.IsNaN(x) || math.IsNaN(y) {
		return 0, false
	}
	if x != y { // rounding never changes which is the greater
		return cmp.Compare(x, y), true
	}
	if p, q := e.fraction(a), e.fraction(b); p != nil && q != nil {
		return p.Cmp(q), true
	}
	return 0, true
}

// calculate applies one of + - * / and % to two numbers.
func (e *evaluation) calculate(symbol byte, a, b ref.Val) ref.Val {
	if a, ok := a.(types.Int); ok {
		if b, ok := b.(types.Int); ok {
			if result, ok := calculateSmall(symbol, a, b); ok {
				return result
			}
		}
	}
	x, isA := nearest(a)
	y, isB := nearest(b)
	if !isA || !isB {
		e.Spend(callCost)
		return noOverload(string(symbol), a, b)
	}
	p, q := e.fraction(a), e.fraction(b)
	if (symbol == '/' || symbol == '%') && q != nil && q.Sign() == 0 {
		return types.NewErrFromString("division by zero")
	}
	if p == nil || q == nil {
		return types.Double(calculateRoughly(symbol, x, y))
	}
	result := calculateExactly(symbol, p, q)
	if result.IsInt() && result.Num().IsInt64() {
		return types.Int(result.Num().Int64())
	}
	bits := result.Num().BitLen() + result.Denom().BitLen()
	near := float64(result.Num().Int64()) / float64(result.Denom().Int64())
	if bits > 53 { // a float64 does not hold both parts exactly
		near, _ = result.Float64()
	}
	if bits > exactBits {
		return types.Double(near)
	}
	e.Hold(3*valueBytes + int64(bits)/8)
	return &number{near: near, exact: result}
}

// calculateSmall is the quick way, for when the result is sure to be an int64.
func calculateSmall(symbol byte, a, b types.Int) (types.Int, bool) {
	if max(a, b) > 1<<61 || min(a, b) < -1<<61 {
		return 0, false
	}
	switch {
	case symbol == '+':
		return a + b, true
	case symbol == '-':
		return a - b, true
	case symbol == '*':
		return a * b, math.Abs(float64(a)*float64(b)) < 1<<62
	case b == 0:
		return 0, false
	case symbol == '/':
		return a / b, a%b == 0
	default:
		return a % b, true
	}
}

func calculateExactly(symbol byte, p, q *big.Rat) *big.Rat {
	result := new(big.Rat)
	switch symbol {
	case '+':
		return result.Add(p, q)
	case '-':
		return result.Sub(p, q)
	case '*':
		return result.Mul(p, q)
	case '/':
		return result.Quo(p, q)
	default: // the remainder has the sign of p, as it has for integers
		result.SetInt(truncate(result.Quo(p, q)))
		return result.Sub(p, result.Mul(result, q))
	}
}

func truncate(r *big.Rat) *big.Int { return new(big.Int).Quo(r.Num(), r.Denom()) }

func calculateRoughly(symbol byte, x, y float64) float64 {
	switch symbol {
	case '+':
		return x + y
	case '-':
		return x - y
	case '*':
		return x * y
	case '/':
		return x / y
	default:
		return math.Mod(x, y)
	}
}
