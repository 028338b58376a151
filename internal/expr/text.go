package expr

import (
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// textFunctions wraps those of cel-go's string functions that can do or build
// much more than one pass over their arguments, so that they pay beforehand.
func textFunctions(library map[string]function) map[string]function {
	wrapped := map[string]function{}
	for name, prepare := range map[string]func(*evaluation, []ref.Val){
		"indexOf": prepareSearch, "lastIndexOf": prepareSearch,
		"replace": prepareReplace, "split": prepareSplit, "join": prepareJoin, "format": prepareFormat,
		overloads.TypeConvertString: func(e *evaluation, args []ref.Val) { args[0] = e.digits(args[0]) },
	} {
		compute := library[name]
		wrapped[name] = func(e *evaluation, args []ref.Val) ref.Val {
			prepare(e, args)
			return compute(e, args)
		}
	}
	return wrapped
}

func textOf(v ref.Val) string {
	text, _ := v.(types.String)
	return string(text)
}

// digits turns a number into a string before cel-go can round it.
func (e *evaluation) digits(v ref.Val) ref.Val {
	if n, ok := v.(*number); ok {
		if written, ok := e.appendNumber(nil, n); ok {
			return types.String(written)
		}
	}
	return v
}

// occurrences counts part in text, up to the limit in args[limit] if there is one.
func (e *evaluation) occurrences(args []ref.Val, limit int) int64 {
	e.Spend(2 * byteLength(args[0]))
	found := int64(strings.Count(textOf(args[0]), textOf(args[1])))
	if len(args) > limit {
		if most, ok := wholeNumber(args[limit]); ok && most >= 0 {
			return min(found, most)
		}
	}
	return found
}

// prepareSearch charges for the worst case: cel-go compares the whole substring wherever its first character occurs.
func prepareSearch(e *evaluation, args []ref.Val) {
	e.Spend(byteLength(args[0]))
	first, _ := utf8.DecodeRuneInString(textOf(args[1]))
	e.Spend(4 * int64(strings.Count(textOf(args[0]), string(first))) * byteLength(args[1]))
}

func prepareReplace(e *evaluation, args []ref.Val) {
	found := e.occurrences(args, 3)
	e.checkSize(byteLength(args[0]) + found*(byteLength(args[2])-byteLength(args[1])))
	e.Spend(found * stepCost)
}

func prepareSplit(e *evaluation, args []ref.Val) { e.Hold(slotBytes * e.occurrences(args, 2)) }

func prepareJoin(e *evaluation, args []ref.Val) {
	if isList(args[0]) {
		size := e.printedSize(args[0], 0)
		if len(args) > 1 {
			size += byteLength(args[1]) * int64(length(args[0])-1)
		}
		e.checkSize(size)
	}
}

// prepareFormat also has %s and %d print a number's own digits.
func prepareFormat(e *evaluation, args []ref.Val) {
	if !isList(args[1]) {
		return
	}
	format, values := []byte(textOf(args[0])), e.copyList(args[1])
	e.Spend(2 * int64(len(format)))
	for at, i := 0, 0; at+1 < len(format) && i < len(values); at++ {
		if format[at] != '%' {
			continue
		}
		if at++; format[at] == '%' {
			continue
		}
		if _, ok := values[i].(*number); ok && (format[at] == 's' || format[at] == 'd') {
			format[at], values[i] = 's', e.digits(values[i])
		}
		i++
	}
	const longestNumber = 420 // 1e308 with the greatest precision
	size := e.printedSize(values, longestNumber)
	e.Spend(4 * size)
	e.Hold(size)
	if _, ok := args[0].(types.String); ok {
		args[0], args[1] = types.String(format), values
	}
}

// printedSize adds up the strings in a value, with perNumber bytes for each number.
func (e *evaluation) printedSize(v ref.Val, perNumber int64) (size int64) {
	switch v = orNull(v); {
	case isNumber(v):
		return perNumber
	case isList(v):
		e.each(v, func(item ref.Val) bool {
			size += e.printedSize(item, perNumber)
			return true
		})
	case isMap(v):
		e.eachMember(v, func(key, value ref.Val) bool {
			size += byteLength(key) + e.printedSize(value, perNumber)
			return true
		})
	}
	return size + byteLength(v)
}
