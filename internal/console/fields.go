package console

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

// A parser reads the text of one kind of field.
type parser[T any] func(text string) (T, error)

// fields reads a form's values, and gathers their mistakes.
type fields struct {
	*visit
	err error
}

func (f *fields) note(name string, err error) {
	f.err = errors.Join(f.err, problem.Within(name+": ", err))
}

// optional returns nil for a field that was left empty.
func optional[T any](f *fields, name string, parse parser[T]) *T {
	if f.Field(name) == "" {
		return nil
	}
	value, err := parse(f.Field(name))
	f.note(name, err)
	return &value
}

// orZero returns the zero value for a field that was left empty.
func orZero[T any](f *fields, name string, parse parser[T]) (value T) {
	return *cmp.Or(optional(f, name, parse), &value)
}

// listOf reads items between commas or spaces.
func listOf[T any](parse parser[T]) parser[[]T] {
	return func(text string) (items []T, err error) {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			item, err := parse(word)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		return items, nil
	}
}

// spell is the reverse of listOf.
func spell[T any](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = fmt.Sprint(item)
	}
	return strings.Join(words, ", ")
}

func asText(text string) (string, error) { return text, nil }

func asInteger(text string) (int, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return 0, problem.Invalid("%.40q is not a whole number", text)
	}
	return n, nil
}

func asNumber(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) {
		return 0, problem.Invalid("%.40q is not a number", text)
	}
	return n, nil
}

func asDuration(text string) (d input.Duration, err error) {
	err = d.UnmarshalText([]byte(text))
	return d, err
}

func asJSON(text string) (value jsontext.Value, err error) {
	if err := json.Unmarshal([]byte(text), &value, input.Payload); err != nil {
		return nil, problem.Invalid("this is not JSON: %.200s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	return value, nil
}

func (v *visit) period() (history.Period, error) {
	f := &fields{visit: v}
	period := history.Period{Since: orZero(f, "since", v.asTime).Time, Until: orZero(f, "until", v.asTime).Time}
	return period, f.err
}
