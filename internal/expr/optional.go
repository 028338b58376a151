package expr

import (
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// addOptionalFunctions replaces cel-go's, which would have to copy the value that they wrap.
func addOptionalFunctions(all map[string]function) {
	all["optional.of"] = func(e *evaluation, args []ref.Val) ref.Val { return e.optionalOf(args[0]) }
	all["optional.ofNonZeroValue"] = func(e *evaluation, args []ref.Val) ref.Val {
		if isZero(args[0]) {
			return types.OptionalNone
		}
		return e.optionalOf(args[0])
	}
	all["value"] = onOptional("value", func(_ *evaluation, o *types.Optional, _ []ref.Val) ref.Val { return o.GetValue() })
	all["hasValue"] = onOptional("hasValue", func(e *evaluation, o *types.Optional, wanted []ref.Val) ref.Val {
		return types.Bool(o.HasValue() && (len(wanted) == 0 || e.equal(o.GetValue(), wanted[0])))
	})
	all["first"] = onList("first", func(e *evaluation, args []ref.Val) ref.Val { return e.index(args[0], types.IntZero, true) })
	all["last"] = onList("last", func(e *evaluation, args []ref.Val) ref.Val {
		return e.index(args[0], types.Int(length(args[0])-1), true)
	})
	all["optional.unwrap"] = onList("optional.unwrap", unwrap)
	all["unwrapOpt"] = onList("unwrapOpt", unwrap)
}

func (e *evaluation) optionalOf(v ref.Val) ref.Val {
	e.Hold(slotBytes)
	return types.OptionalOf(v)
}

func onOptional(name string, compute func(*evaluation, *types.Optional, []ref.Val) ref.Val) function {
	return func(e *evaluation, args []ref.Val) ref.Val {
		if optional, ok := args[0].(*types.Optional); ok {
			return compute(e, optional, args[1:])
		}
		return noOverload(name, args...)
	}
}

func isZero(v ref.Val) bool {
	if isCollection(v) {
		return length(v) == 0
	}
	if near, ok := nearest(v); ok {
		return near == 0
	}
	zeroer, ok := v.(traits.Zeroer)
	return ok && zeroer.IsZeroValue()
}

func unwrap(e *evaluation, args []ref.Val) ref.Val {
	list := items{}
	allOptional := e.each(args[0], func(item ref.Val) bool {
		optional, ok := item.(*types.Optional)
		if ok && optional.HasValue() {
			list = e.add(list, optional.GetValue())
		}
		return ok
	})
	if !allOptional {
		return types.NewErrFromString("only a list of optional values can be unwrapped")
	}
	return list
}

// orNull returns what an optional holds, or null if it is empty. Other values stay as they are.
func orNull(v ref.Val) ref.Val {
	optional, ok := v.(*types.Optional)
	switch {
	case !ok:
		return v
	case optional.HasValue():
		return orNull(optional.GetValue())
	default:
		return types.NullValue
	}
}
