package expr

import (
	"math/big"
	"strings"
	"unicode/utf8"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/functions"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/overloads"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/pombo/pombo/internal/work"
)

// A function's arguments include its receiver, and none is a failure.
type function func(e *evaluation, args []ref.Val) ref.Val

// functionsOf returns cel-go's functions, metered. Those that take a list, a map
// or an exact number as it is are replaced.
func functionsOf(env *cel.Env) map[string]function {
	all := map[string]function{}
	for name, declaration := range env.Functions() {
		bindings, _ := declaration.Bindings() // cel-go's own declarations are consistent
		for _, binding := range bindings {
			if binding.Operator == name {
				all[name] = metered(binding)
			}
		}
	}
	all[overloads.TypeConvertType] = func(_ *evaluation, args []ref.Val) ref.Val { return args[0].Type().(ref.Val) }
	all[overloads.TypeConvertInt] = toInteger(all[overloads.TypeConvertInt])
	all[overloads.TypeConvertUint] = toInteger(all[overloads.TypeConvertUint])
	all[overloads.TypeConvertDouble] = toDouble(all[overloads.TypeConvertDouble])
	all[operators.Negate] = func(e *evaluation, args []ref.Val) ref.Val { return e.minus(zeroOf(args[0]), args[0]) }
	all[overloads.Size] = size
	all[overloads.Contains] = search(overloads.Contains, strings.Contains, 0)
	all[overloads.StartsWith] = search(overloads.StartsWith, strings.HasPrefix, 1)
	all[overloads.EndsWith] = search(overloads.EndsWith, strings.HasSuffix, 1)
	addOptionalFunctions(all)
	return all
}

// metered calls one of cel-go's functions, and charges for a pass over its arguments.
func metered(binding *functions.Overload) function {
	name := binding.Operator
	return func(e *evaluation, args []ref.Val) ref.Val {
		e.Spend(2 * callCost)
		if strings.HasPrefix(name, "get") && len(args) == 2 { // getHours and the like load the time zone
			e.Spend(15 * work.Microsecond)
		}
		for i, arg := range args {
			args[i] = e.export(arg)
		}
		switch {
		case binding.OperandTrait != 0 && !args[0].Type().HasTrait(binding.OperandTrait):
		case len(args) == 1 && binding.Unary != nil:
			return e.adopt(binding.Unary(args[0]))
		case len(args) == 2 && binding.Binary != nil:
			return e.adopt(binding.Binary(args[0], args[1]))
		case binding.Function != nil:
			return e.adopt(binding.Function(args...))
		}
		return noOverload(name, args...)
	}
}

// export copies a value into cel-go's types, and pays for a function to read all of it.
func (e *evaluation) export(v ref.Val) ref.Val {
	e.Spend(stepCost + 8*byteLength(v))
	switch v := v.(type) {
	case *number:
		return types.Double(v.near)
	case *types.Optional:
		if v.HasValue() {
			return types.OptionalOf(e.export(v.GetValue()))
		}
	case items, members, *stored:
		if isMap(v) {
			e.Hold(6*valueBytes + 2*valueBytes*int64(length(v)))
			object := map[ref.Val]ref.Val{}
			e.eachMember(v, func(key, value ref.Val) bool {
				e.Spend(2 * callCost)
				object[e.export(key)] = e.export(value)
				return true
			})
			return types.NewRefValMap(types.DefaultTypeAdapter, object)
		}
		list := e.makeList(length(v))
		e.each(v, func(item ref.Val) bool {
			e.Spend(lookupCost)
			list = append(list, e.export(item))
			return true
		})
		return types.NewRefValList(types.DefaultTypeAdapter, list)
	}
	return v
}

// adopt is the reverse of export, for what a function returns.
func (e *evaluation) adopt(v ref.Val) ref.Val {
	switch v := v.(type) {
	case traits.Lister:
		list := e.makeList(int(v.Size().(types.Int)))
		for i := range cap(list) {
			list = append(list, e.adopt(v.Get(types.Int(i))))
		}
		return list
	case traits.Mapper:
		var keys items
		for i := v.Iterator(); i.HasNext() == types.True; {
			keys = e.add(keys, i.Next())
		}
		keys, _ = e.sortBy(keys, keys).(items) // a Go map has no order of its own
		object := members{}
		for _, key := range keys {
			object = append(object, member{key, e.adopt(v.Get(key))})
		}
		return object
	default:
		e.makeString(byteLength(v))
		return v
	}
}

func zeroOf(v ref.Val) ref.Val {
	if v.Type() == types.DurationType {
		return types.Duration{}
	}
	return types.IntZero
}

// toInteger makes int() and uint() drop a fraction exactly, where cel-go would round to a float64 first.
func toInteger(convert function) function {
	return func(e *evaluation, args []ref.Val) ref.Val {
		if n, ok := args[0].(*number); ok {
			if exact := e.fraction(n); exact != nil {
				args[0] = integer(truncate(exact), n)
			}
		}
		return convert(e, args)
	}
}

func integer(whole *big.Int, otherwise ref.Val) ref.Val {
	switch {
	case whole.IsInt64():
		return types.Int(whole.Int64())
	case whole.IsUint64():
		return types.Uint(whole.Uint64())
	default:
		return otherwise
	}
}

// toDouble keeps double() from rounding a number, since arithmetic goes by value.
func toDouble(convert function) function {
	return func(e *evaluation, args []ref.Val) ref.Val {
		if near, ok := nearest(args[0]); ok {
			e.Hold(3 * valueBytes)
			return &number{near: near, exact: e.fraction(args[0])}
		}
		return convert(e, args)
	}
}

func size(e *evaluation, args []ref.Val) ref.Val {
	switch v := args[0].(type) {
	case types.String:
		e.Spend(int64(len(v)))
		return types.Int(utf8.RuneCountInString(string(v)))
	case types.Bytes:
		return types.Int(len(v))
	case items, members, *stored:
		e.Spend(lookupCost)
		return types.Int(length(v))
	default:
		return noOverload(overloads.Size, v)
	}
}

// search makes a function of two strings that reads all of the one at index scanned.
func search(name string, found func(text, part string) bool, scanned int) function {
	return func(e *evaluation, args []ref.Val) ref.Val {
		text, isText := args[0].(types.String)
		part, isPart := args[1].(types.String)
		if !isText || !isPart {
			return noOverload(name, args...)
		}
		e.Spend(byteLength(args[scanned]))
		return types.Bool(found(string(text), string(part)))
	}
}
