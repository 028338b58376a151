package cli

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"iter"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/pombo/pombo/internal/input"
)

// rowsAligned is how many rows of a table are held back to be aligned.
const rowsAligned = 250

// format is the flag of a command whose result a script may want.
type format struct {
	JSON bool `help:"Print JSON."`
}

// listing is the flags of a command that prints a list.
type listing struct {
	Limit uint `short:"n" default:"50" help:"The most to list, newest first; 0 for all."`
	format
}

// pageSize fetches one more than the limit, to tell whether there are more.
func (l listing) pageSize() int {
	if l.Limit == 0 {
		return input.MaxPage
	}
	return int(min(l.Limit, input.MaxPage-1)) + 1
}

// jsonOf returns one line of JSON. Numbers and strings in an event's data keep their spelling,
// except for characters that a terminal would obey.
func jsonOf[T any](value T) (string, error) {
	text, err := json.Marshal(value, input.Payload, jsontext.PreserveRawStrings(true), json.Deterministic(true))
	return replaceUnsafe(string(text), func(r rune) string { return fmt.Sprintf(`\u%04x`, r) }), err
}

func (t terminal) printJSON(value any) error {
	line, err := jsonOf(value)
	if err == nil {
		_, err = fmt.Fprintln(t.out, line)
	}
	return err
}

// printRaw writes a text byte for byte, unless a terminal would obey it.
func (t terminal) printRaw(text []byte) (err error) {
	if !isTerminal(t.out) {
		_, err = t.out.Write(text)
		return err
	}
	for line := range strings.Lines(string(text)) {
		t.printf("%s", strings.TrimRight(line, "\r\n"))
	}
	return nil
}

// table aligns rows of cells, whose control characters it shows as text.
type table struct {
	writer *tabwriter.Writer
	rows   int
}

func (t terminal) table() *table { return &table{writer: tabwriter.NewWriter(t.out, 0, 0, 2, ' ', 0)} }

func (t *table) row(cells ...string) {
	shown := make([]string, len(cells))
	for i, cell := range cells {
		shown[i] = cmp.Or(visible(cell), "-")
	}
	fmt.Fprintln(t.writer, strings.Join(shown, "\t"))
	if t.rows++; t.rows%rowsAligned == 0 {
		t.writer.Flush()
	}
}

// field is a row of a name and its value, left out if there is none.
func (t *table) field(name, value string) {
	if value != "" {
		t.row(name, value)
	}
}

// show prints the result of a call, as JSON or as the fields that describe adds.
func show[T any](term terminal, f format, result T, describe func(*table, T)) error {
	if f.JSON {
		return term.printJSON(result)
	}
	fields := term.table()
	describe(fields, result)
	return fields.writer.Flush()
}

// columns is how a table shows one kind of thing.
type columns[T any] struct {
	plural   string
	headings []string
	cells    func(T) []string
}

// after returns the columns with another before them.
func (c columns[T]) after(heading string, cell func(T) string) columns[T] {
	return columns[T]{c.plural, append([]string{heading}, c.headings...), func(item T) []string { return append([]string{cell(item)}, c.cells(item)...) }}
}

// list prints items as they arrive: as a table, or as a JSON array with an item to a line.
func (c columns[T]) list(term terminal, l listing, items iter.Seq2[T, error]) error {
	more := false
	limited := func(yield func(T, error) bool) {
		listed := uint(0)
		for item, err := range items {
			if more = l.Limit > 0 && listed == l.Limit; more || !yield(item, err) {
				return
			}
			listed++
		}
	}
	print := c.printTable
	if l.JSON {
		print = printArray[T]
	}
	err := print(term, limited)
	if more {
		term.notef("There are more %s; --limit 0 lists them all.", c.plural)
	}
	return err
}

func (c columns[T]) printTable(term terminal, items iter.Seq2[T, error]) error {
	rows := term.table()
	for item, err := range items {
		if err != nil {
			rows.writer.Flush()
			return err
		}
		if rows.rows == 0 {
			rows.row(c.headings...)
		}
		rows.row(c.cells(item)...)
	}
	if rows.rows == 0 {
		term.notef("No %s.", c.plural)
	}
	return rows.writer.Flush()
}

// printArray leaves the array open after an error, so that no script takes it for the whole list.
func printArray[T any](term terminal, items iter.Seq2[T, error]) error {
	before, end := "[\n", "[]"
	for item, err := range items {
		line := ""
		if err == nil {
			line, err = jsonOf(item)
		}
		if err == nil {
			_, err = fmt.Fprint(term.out, before, line)
		}
		if err != nil {
			return err
		}
		before, end = ",\n", "\n]"
	}
	_, err := fmt.Fprintln(term.out, end)
	return err
}

func count(n int, singular string) string {
	return fmt.Sprintf("%d %s", n, english.PluralWord(n, singular, ""))
}

// when spells a time as --since takes it, and is empty for none.
func when(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Local().Format(time.RFC3339)
}

func join[T any](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}

// unlessZero spells a value, and is empty for the zero value.
func unlessZero[T comparable](value T) string {
	if value == *new(T) {
		return ""
	}
	return fmt.Sprint(value)
}

// shortened cuts a text down to what fits in a table's cell.
func shortened(text string) string {
	const most = 60
	if cut := fmt.Sprintf("%.*s", most, text); cut != text {
		return cut + "…"
	}
	return text
}

// confirm reports a call that has no result.
func (f format) confirm(term terminal, deed, id string) error {
	if f.JSON {
		return term.printJSON(map[string]string{"id": id})
	}
	term.printf("%s %s.", deed, id)
	return nil
}
