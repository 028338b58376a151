package expr

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// encode returns a value as JSON, or stops the evaluation if it has no JSON form or is too large.
func (e *evaluation) encode(v ref.Val) []byte {
	return e.appendJSON(make([]byte, 0, 256), v)
}

func (e *evaluation) appendJSON(out []byte, v ref.Val) []byte {
	e.checkSize(int64(len(out)) + byteLength(v))
	e.Spend(stepCost + 2*byteLength(v))
	switch v := orNull(v).(type) {
	case types.Null:
		out = append(out, "null"...)
	case types.Bool:
		out = strconv.AppendBool(out, bool(v))
	case types.String:
		out, _ = jsontext.AppendQuote(out, string(v)) // it mends the invalid UTF-8 that it reports
	case types.Bytes:
		out = append(base64.StdEncoding.AppendEncode(append(out, '"'), v), '"')
	case types.Timestamp, types.Duration:
		return e.appendJSON(out, v.ConvertToType(types.StringType))
	case types.Int, types.Uint, types.Double, *number:
		var finite bool
		if out, finite = e.appendNumber(out, v); !finite {
			e.Stop(errors.New("the result holds a number that is not finite, which JSON cannot express"))
		}
	case *stored:
		out = v.document.AppendCompact(out, v.node, e.resultLimit())
	case items:
		out = append(out, '[')
		for i, item := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = e.appendJSON(out, item)
		}
		out = append(out, ']')
	case members:
		out = append(out, '{')
		for i, m := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = e.appendJSON(append(e.appendJSON(out, e.name(v, m.key)), ':'), m.value)
		}
		out = append(out, '}')
	default:
		e.Stop(fmt.Errorf("the result holds a %s, which JSON cannot express", v.Type().TypeName()))
	}
	e.checkSize(int64(len(out)))
	return out
}

// name returns a map's key as the string that JSON needs.
func (e *evaluation) name(object members, key ref.Val) ref.Val {
	if _, ok := key.(types.String); ok {
		return key
	}
	name := types.String(e.appendJSON(nil, key))
	if e.find(object, name) != nil {
		e.Stop(fmt.Errorf("the result has the key %.100q twice", string(name)))
	}
	return name
}

// isShort reports whether a number has at most 15 digits, which its float64 prints exactly and much faster.
func isShort(exact *big.Rat, near float64) bool {
	return math.Abs(near) < 1e9 && exact.Denom().IsInt64() && 1_000_000%exact.Denom().Int64() == 0
}

// appendNumber writes a number from the data as it came, and a calculated one
// exactly if its digits end. One like 1/3 gets the digits of a float64.
func (e *evaluation) appendNumber(out []byte, v ref.Val) (_ []byte, finite bool) {
	switch v := v.(type) {
	case types.Int:
		return strconv.AppendInt(out, int64(v), 10), true
	case types.Uint:
		return strconv.AppendUint(out, uint64(v), 10), true
	case *number:
		if v.written != "" {
			return append(out, v.written...), true
		}
		if exact := e.fraction(v); exact != nil && !isShort(exact, v.near) {
			if places, ends := exact.FloatPrec(); ends {
				return append(out, exact.FloatString(places)...), true
			}
		}
	}
	e.Spend(callCost)
	near, _ := nearest(v)
	format := byte('f')
	if size := math.Abs(near); size != 0 && (size < 1e-6 || size >= 1e21) {
		format = 'e'
	}
	return strconv.AppendFloat(out, near, format, -1, 64), !math.IsInf(near, 0) && !math.IsNaN(near)
}
