package subscriptions

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/problem"
)

// A rule returns an error that names field unless value is within its bounds.
type rule[T any] func(field string, value T) error

// set changes target if the field was given. It does not check the zero value, which means the default. check may be nil.
func set[T any](field string, given input.Optional[T], target *T, check rule[T]) error {
	if given.ApplyTo(target); check == nil || reflect.ValueOf(given.Value).IsZero() {
		return nil
	}
	return check(field, given.Value)
}

// setOrNull is set for a field whose zero value is invalid, so that only null means the default.
func setOrNull[T any](field string, given input.Optional[*T], target *T, check rule[T]) error {
	if given.Value == nil {
		return set(field, input.Optional[T]{Given: given.Given}, target, nil)
	}
	*target = *given.Value
	return check(field, *target)
}

func require(ok bool, format string, args ...any) error {
	if ok {
		return nil
	}
	return problem.Invalid(format, args...)
}

func between[T cmp.Ordered](least, most T, inWords string) rule[T] {
	return func(field string, n T) error {
		return require(least <= n && n <= most, "%s: must be %s", field, inWords)
	}
}

func bytesAtMost[T any](most int, size func(T) int) rule[T] {
	return func(field string, v T) error {
		return require(size(v) <= most, "%s: may have %d bytes at most", field, most)
	}
}

func listOf[T any](most int, afterMost string, check rule[T]) rule[[]T] {
	return func(field string, items []T) error {
		err := require(len(items) <= most, "%s: may have %d %s", field, most, afterMost)
		for i := 0; i < len(items) && err == nil; i++ {
			err = check(fmt.Sprintf("%s[%d]", field, i), items[i])
		}
		return err
	}
}

func sizeOf(pairs input.Strings) (size int) {
	for name, value := range pairs {
		size += len(name) + len(value) + 1
	}
	return size
}

// CheckTimeout returns an error that names field unless an attempt may be given timeout.
func CheckTimeout(field string, timeout input.Duration) error {
	return between(time.Millisecond, outbound.LongestTimeout, "1ms to 60s")(field, time.Duration(timeout))
}

func checkPattern(field, pattern string) error {
	if pattern == "*" {
		return nil
	}
	tooWild := require(strings.Count(pattern, "*") <= 10, "%s: may have 10 * at most", field)
	return cmp.Or(tooWild, input.EventType.Check(field, strings.ReplaceAll(pattern, "*", "")))
}

func checkProfileNames(field string, names []string) error {
	return cmp.Or(
		require(1 <= len(names) && len(names) <= 5, "%s: must name 1 to 5 profiles", field),
		require(len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names), "%s: names a profile twice; name it once", field),
	)
}
