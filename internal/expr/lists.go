package expr

import (
	"cmp"
	"slices"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
)

// listFunctions is CEL's list extension. cel-go's version compares numbers as
// floats, and cannot be stopped part-way.
func listFunctions(reverseString function) map[string]function {
	all := map[string]function{
		"slice":                 slice,
		"flatten":               flatten,
		"distinct":              distinct,
		"sort":                  func(e *evaluation, args []ref.Val) ref.Val { return e.sortBy(args[0], args[0]) },
		"@sortByAssociatedKeys": func(e *evaluation, args []ref.Val) ref.Val { return e.sortBy(args[0], args[1]) },
		"hasAll":                comparison(func(e *evaluation, a, b ref.Val) bool { return e.hasAll(a, b) }),
		"hasOnly":               comparison(func(e *evaluation, a, b ref.Val) bool { return e.hasAll(b, a) }),
		"hasExactly":            comparison(func(e *evaluation, a, b ref.Val) bool { return e.hasAll(a, b) && e.hasAll(b, a) }),
		"hasAny": comparison(func(e *evaluation, a, b ref.Val) bool {
			return !e.each(b, func(item ref.Val) bool { return e.in(item, a) == types.False })
		}),
	}
	for name, compute := range all {
		all[name] = onList(name, compute)
	}
	all["lists.range"] = count
	all["reverse"] = func(e *evaluation, args []ref.Val) ref.Val {
		if !isList(args[0]) {
			return reverseString(e, args)
		}
		list := e.copyList(args[0])
		slices.Reverse(list)
		return list
	}
	return all
}

func onList(name string, compute function) function {
	return func(e *evaluation, args []ref.Val) ref.Val {
		if !isList(args[0]) {
			return noOverload(name, args...)
		}
		return compute(e, args)
	}
}

func (e *evaluation) copyList(list ref.Val) items { return e.appendAll(e.makeList(length(list)), list) }

func comparison(holds func(e *evaluation, a, b ref.Val) bool) function {
	return func(e *evaluation, args []ref.Val) ref.Val {
		if !isList(args[1]) {
			return noOverload("a comparison of lists", args...)
		}
		return types.Bool(holds(e, args[0], args[1]))
	}
}

func (e *evaluation) hasAll(list, wanted ref.Val) bool {
	return e.each(wanted, func(item ref.Val) bool { return e.in(item, list) == types.True })
}

func count(e *evaluation, args []ref.Val) ref.Val {
	n, ok := wholeNumber(args[0])
	if !ok || n < 0 {
		return types.NewErrFromString("lists.range needs a whole number that is not negative")
	}
	list := e.makeList(int(min(n, maxMemory))) // the budget refuses anything near that
	for i := range n {
		list = append(list, types.Int(i))
	}
	return list
}

func slice(e *evaluation, args []ref.Val) ref.Val {
	start, isStart := wholeNumber(args[1])
	end, isEnd := wholeNumber(args[2])
	if !isStart || !isEnd {
		return noOverload("slice", args...)
	}
	if start < 0 || start > end || end > int64(length(args[0])) {
		return types.NewErr("cannot slice(%d, %d) a list of %d items", start, end, length(args[0]))
	}
	list := e.makeList(int(end - start))
	for i := start; i < end; i++ {
		list = append(list, e.find(args[0], types.Int(i)))
	}
	return list
}

func flatten(e *evaluation, args []ref.Val) ref.Val {
	depth, ok := int64(1), true
	if len(args) > 1 {
		depth, ok = wholeNumber(args[1])
	}
	if !ok || depth < 0 {
		return types.NewErrFromString("flatten needs a depth that is a whole number and not negative")
	}
	return e.flattenInto(items{}, args[0], depth)
}

func (e *evaluation) flattenInto(flat items, list ref.Val, depth int64) items {
	e.each(list, func(item ref.Val) bool {
		if depth > 0 && isList(item) {
			flat = e.flattenInto(flat, item, depth-1)
		} else {
			flat = e.add(flat, item)
		}
		return true
	})
	return flat
}

// distinct compares an item only with those that share its string or its nearest float, so lists of scalars take one pass.
func distinct(e *evaluation, args []ref.Val) ref.Val {
	type likeness struct {
		text types.String
		near float64
	}
	list, seen := items{}, map[likeness]items{}
	e.each(args[0], func(item ref.Val) bool {
		var key likeness
		key.text, _ = item.(types.String)
		key.near, _ = nearest(item)
		if e.Spend(callCost + byteLength(item)/8); e.in(item, seen[key]) == types.False {
			e.Hold(2 * valueBytes)
			list, seen[key] = e.add(list, item), append(seen[key], item)
		}
		return true
	})
	return list
}

// sortBy orders a list by the matching items of keys. Items with equal keys keep their order.
func (e *evaluation) sortBy(list, keys ref.Val) ref.Val {
	by, order := e.copyList(keys), make([]int32, length(list))
	for i := range order {
		order[i] = int32(i)
	}
	var failure ref.Val
	slices.SortFunc(order, func(i, j int32) int {
		result, ok := e.compare(by[i], by[j])
		if !ok && failure == nil {
			failure = noOverload("sort", by[i], by[j])
		}
		return cmp.Or(result, cmp.Compare(i, j))
	})
	if failure != nil {
		return failure
	}
	for i, from := range order {
		by[i] = e.find(list, types.Int(from))
	}
	return by
}
