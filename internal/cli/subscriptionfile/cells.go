package subscriptionfile

import (
	"encoding/json/jsontext"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

var (
	// A spreadsheet makes these of a long number, and of a formula that fails.
	damaged = regexp.MustCompile(`^(\d([.,]\d+)?E\+\d+|#(NAME\?|VALUE!|REF!|DIV/0!|NUM!|N/A|ERROR!|#+))$`)
	// 1.000 and 1,000 are one in some countries, and a thousand in others.
	ambiguous = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	number    = regexp.MustCompile(`^\d+([.,]\d+)?$`)
	// ="007" is how a file keeps a spreadsheet from reading a text as a number.
	guarded = regexp.MustCompile(`^="([^"]*)"$`)

	truths   = []string{"true", "t", "yes", "y", "1", "wahr", "vrai", "verdadero"}
	untruths = []string{"false", "f", "no", "n", "0", "falsch", "faux", "falso"}
)

// plain returns a cell's text, which is empty for what databases write in place of a null.
func plain(cell string) string {
	if cell = strings.TrimSpace(cell); cell == "NULL" || cell == `\N` {
		return ""
	}
	return guarded.ReplaceAllString(cell, "$1")
}

// valueOf returns a cell as the JSON value of a field of some type.
func valueOf(cell string, kind reflect.Type) (any, error) {
	if damaged.MatchString(cell) {
		return nil, errors.New("a spreadsheet has turned it into a rounded number or an error; export it again, with the column as text")
	}
	switch kind.Kind() {
	case reflect.Pointer:
		return valueOf(cell, kind.Elem())
	case reflect.Bool:
		if word := strings.ToLower(cell); slices.Contains(truths, word) || slices.Contains(untruths, word) {
			return slices.Contains(truths, word), nil
		}
		return nil, errors.New("must be true or false")
	case reflect.Int, reflect.Float64:
		return numberOf(cell)
	case reflect.Slice:
		return listOf(cell, kind.Elem())
	case reflect.Map, reflect.Struct:
		if value := jsontext.Value(cell); value.IsValid() {
			return value, nil
		}
		return nil, errors.New("must be a JSON object; or give each member a column, as in headers.X-Key")
	default:
		return cell, nil
	}
}

func numberOf(cell string) (float64, error) {
	switch {
	case ambiguous.MatchString(cell):
		return 0, fmt.Errorf("%s can be read in two ways; write it with no thousands separator, or with fewer decimals", cell)
	case !number.MatchString(cell):
		return 0, errors.New("must be a number, such as 32 or 0.5")
	}
	return strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64)
}

// listOf also takes the arrays that Python and PostgreSQL print. An item with their punctuation needs a JSON array.
func listOf(cell string, kind reflect.Type) (items any, err error) {
	if value := jsontext.Value(cell); value.Kind() == '[' && value.IsValid() {
		return value, nil
	}
	list := []any{}
	for _, text := range strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`,;|[]{}"'`, r) }) {
		item, err := valueOf(text, kind)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	return list, nil
}
