package sqldb

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
)

var (
	parameter = regexp.MustCompile(`\$(\d+)`)
	where     = regexp.MustCompile(`\sWHERE\s`)
	rewritten sync.Map // the results of rewrite, by form
)

// A form is a statement for one input, and whether it is to run for several.
type form struct {
	statement string
	several   bool
}

// overInputs returns one statement that runs for all of the inputs, with its arguments.
// PostgreSQL runs that several times faster than a statement for each.
func overInputs(statement string, inputs Inputs) (string, []any) {
	f, args := form{statement, len(inputs) > 1}, inputs[0]
	text, known := rewritten.Load(f)
	if !known {
		text = f.rewrite(args)
		rewritten.Store(f, text)
	}
	if f.several {
		args = columnsOf(inputs)
	}
	return text.(string), args
}

func (f form) rewrite(sample []any) string {
	text := parameter.ReplaceAllString(f.statement, "input.p$1")
	switch verb, inputs := strings.Fields(text)[0], f.table(sample); verb {
	case "INSERT":
		head, values, _ := strings.Cut(text, " VALUES (")
		return head + " SELECT " + strings.TrimSuffix(values, ")") + " FROM " + inputs
	case "UPDATE", "DELETE":
		at := where.FindStringIndex(text)[0]
		return text[:at] + map[string]string{"UPDATE": " FROM ", "DELETE": " USING "}[verb] + inputs + text[at:]
	default: // OFFSET 0 keeps the planner from merging the subquery, so it runs once for each input, in order
		return "SELECT input.ordinal, found.* FROM " + inputs + ", LATERAL (SELECT * FROM (" + text + ") AS each OFFSET 0) AS found"
	}
}

// table returns a subquery with a row for each input. One input does without arrays, which
// cost more to set up than its row does to write. Several are unnested in the select list,
// because in FROM each array would first be copied to a table of its own.
func (f form) table(sample []any) string {
	column, ordinal := "$%d::%s AS p%[1]d, ", "1::bigint"
	if f.several {
		column, ordinal = "unnest($%d::%s[]) AS p%[1]d, ", "generate_series(1, cardinality($1)::bigint)"
	}
	var columns strings.Builder
	for i, arg := range sample {
		kind := map[string]string{"int64": "bigint", "string": "text", "[]uint8": "bytea"}[fmt.Sprintf("%T", arg)]
		fmt.Fprintf(&columns, column, i+1, kind)
	}
	return "(SELECT " + columns.String() + ordinal + " AS ordinal) AS input"
}

// columnsOf turns the inputs into one array for each parameter.
func columnsOf(inputs Inputs) []any {
	for _, args := range inputs {
		asText(args)
	}
	columns := make([]any, len(inputs[0]))
	for i, first := range inputs[0] {
		switch first.(type) {
		case int64:
			columns[i] = column[int64](inputs, i)
		case string:
			columns[i] = column[string](inputs, i)
		default:
			columns[i] = column[[]byte](inputs, i)
		}
	}
	return columns
}

func column[T any](inputs Inputs, index int) []T {
	values := make([]T, len(inputs))
	for i, args := range inputs {
		values[i] = args[index].(T)
	}
	return values
}
