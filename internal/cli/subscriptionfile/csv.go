package subscriptionfile

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// linesAboveHeader is how far down the header may be, below a title or Excel's sep= line.
const linesAboveHeader = 20

var errNoHeader = errors.New("the file is neither JSON, nor CSV with a header that has the columns tenant and url")

func readCSV(text []byte) (rows []Row, err error) {
	above, delimiter, header := findHeader(text)
	if header == nil {
		return nil, errNoHeader
	}
	columns, err := columnsOf(header)
	if err != nil {
		return nil, fmt.Errorf("line %d: %w", above+1, err)
	}
	reader := newReader(bytes.SplitAfterN(text, []byte("\n"), above+1)[above], delimiter)
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		}
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			rows = append(rows, Row{Line: above + malformed.StartLine, Err: errors.New(`a quote is out of place; put the cell in quotes, and write each " in it twice`)})
			continue
		}
		if isHeader(cells) || strings.TrimSpace(strings.Join(cells, "")) == "" { // files that were joined repeat the header
			continue
		}
		line, _ := reader.FieldPos(0)
		object, err := objectOf(columns, cells)
		row := rowOf(above+line, object)
		row.Err = cmp.Or(err, row.Err)
		rows = append(rows, row)
	}
}

func newReader(text []byte, delimiter rune) *csv.Reader {
	reader := csv.NewReader(bytes.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return reader
}

// findHeader returns the header, how many lines are above it, and the delimiter that makes it one.
func findHeader(text []byte) (above int, delimiter rune, header []string) {
	for line := range bytes.Lines(text) {
		for _, delimiter := range ",;\t|" {
			if cells, _ := newReader(line, delimiter).Read(); isHeader(cells) {
				return above, delimiter, cells
			}
		}
		if above++; above > linesAboveHeader {
			break
		}
	}
	return 0, 0, nil
}

func isHeader(cells []string) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(cells, func(cell string) bool { return fieldName(cell) == name })
	}
	return has("tenant") && has("url")
}

// objectOf returns a row as JSON.
func objectOf(columns []column, cells []string) ([]byte, error) {
	if !utf8.ValidString(strings.Join(cells, " ")) {
		return nil, errNotUTF8
	}
	if named := slices.IndexFunc(columns[min(len(cells), len(columns)):], func(c column) bool { return c.kind != nil }); named >= 0 {
		return nil, fmt.Errorf("has %d cells, and the header has %d; it may have been cut short", len(cells), len(columns))
	}
	object := map[string]any{}
	for i, cell := range cells {
		if cell = plain(cell); cell == "" {
			continue
		}
		if i >= len(columns) || columns[i].kind == nil {
			return nil, fmt.Errorf("cell %d is under no heading; put quotes around a cell that holds the delimiter", i+1)
		}
		value, err := valueOf(cell, columns[i].kind)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", columns[i], err)
		}
		columns[i].set(object, value)
	}
	return json.Marshal(object, json.Deterministic(true))
}
