package eventfile_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/cli/eventfile"
)

const (
	awkward = `{"z":1, "a":1.10,"n":9007199254740993,"z":"🕊 <&> \u0000 \ud800"}`
	first   = `{"type":"a","data":` + awkward + `}`
	second  = `{"data":null,"type":"b"}`
)

func read(file io.Reader, eventType string) ([]eventfile.Entry, error) {
	return client.Collect(eventfile.Read(file, eventType))
}

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func TestEveryWayOfSavingGivesTheSameEvents(t *testing.T) {
	for name, file := range map[string]struct {
		text  string
		lines [2]int
	}{
		"JSON Lines":       {first + "\n" + second + "\n", [2]int{1, 2}},
		"no last newline":  {first + "\n" + second, [2]int{1, 2}},
		"one line":         {first + second, [2]int{1, 1}},
		"blank lines":      {"\n\n" + first + "\n \t\n" + second + "\n\n", [2]int{3, 5}},
		"BOM and CRLF":     {"\ufeff" + first + "\r\n" + second + "\r\n", [2]int{1, 2}},
		"UTF-16LE":         {utf16(unicode.LittleEndian, first+"\r\n"+second), [2]int{1, 2}},
		"UTF-16BE":         {utf16(unicode.BigEndian, "["+first+",\n"+second+"]"), [2]int{1, 2}},
		"array":            {"\n[\n  " + first + ",\n  " + second + "\n]\n", [2]int{3, 4}},
		"commas in front":  {"[" + first + "\n,\n" + second + "]", [2]int{1, 3}},
		"pretty, in a row": {"{\n \"type\": \"a\",\n \"data\": " + awkward + "\n}\n" + second, [2]int{1, 5}},
	} {
		want := []eventfile.Entry{
			{Type: "a", Data: []byte(awkward), Line: file.lines[0]},
			{Type: "b", Data: []byte("null"), Line: file.lines[1]},
		}
		if got, err := read(strings.NewReader(file.text), ""); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestAllOfAnEventsFields(t *testing.T) {
	got, err := read(strings.NewReader(
		`{"id":"e1","type":"a","data":1,"ordering_key":"k","timestamp":"2027-01-02 11:00:00.5+01:00","deliver_at":"2027-01-03T00:00:00Z"}`), "")
	want := client.Event{
		ID: "e1", Type: "a", Data: []byte("1"), OrderingKey: "k",
		Timestamp: time.Date(2027, 1, 2, 10, 0, 0, 5e8, time.UTC), DeliverAt: time.Date(2027, 1, 3, 0, 0, 0, 0, time.UTC),
	}
	if err != nil || len(got) != 1 || !reflect.DeepEqual(got[0].Event, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestWithATypeEachValueIsData(t *testing.T) {
	for text, want := range map[string][]string{
		awkward + "\n\"text\"\n7\rnull\t\n[1, 2]": {awkward, `"text"`, "7", "null", "[1, 2]"},
		"[[1, 2], " + first + "]":                 {"[1, 2]", first},
		"{\r\n  \"a\": 1\r\n}\r\n":                {"{\r\n  \"a\": 1\r\n}"},
		" [ ] ":                                   nil,
		"":                                        nil,
	} {
		entries, err := read(strings.NewReader(text), "a")
		var got []string
		for _, entry := range entries {
			got = append(got, string(entry.Data))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestAFaultNamesItsLineAndCause(t *testing.T) {
	for after, want := range map[string]string{
		`{"type":"a","data":oops}`:                  "line 2: not JSON: invalid character 'o'",
		`{"type":"a","data":1` + "\n" + second:      "line 2: not JSON: invalid character '{' after object value (expecting ',' or '}'), on line 3",
		`{"type":"a","data":"cut`:                   "line 2: not JSON: the file ends before",
		"\n\n// a comment":                          "line 4: not JSON: invalid character '/'",
		",\n" + second:                              "line 2: not JSON: invalid character ','",
		`{"type":"a","data":"caf` + "\xe9" + `"}`:   "line 2: not UTF-8",
		`{"type":"a"}`:                              "line 2: data: is required",
		`{"type":"a","data":1,"orderingKey":"k"}`:   "line 2: orderingKey: unknown field",
		`{"type":"a","data":1,"id":""}`:             "line 2: id: is required",
		`{"type":"a","data":1,"id":true}`:           "line 2: id: must be a string",
		`{"type":"a","data":1,"timestamp":"1/2/3"}`: `line 2: timestamp: "1/2/3" is not an RFC 3339 time`,
		`{"invoice":7}`:                             "give --type",
		`"text"`:                                    "line 2: not an event",
	} {
		entries, err := read(strings.NewReader(first+"\n"+after), "")
		if len(entries) != 1 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %d events and %v, want %q", after, len(entries), err, want)
		}
	}
	for text, want := range map[string]string{
		"[1]\n[2]\n":  "line 2: there is more after the array's end",
		"[1],":        "line 1: there is more after the array's end",
		"[1,\n2,\n]":  "line 2: not JSON: invalid character ','",
		"[1,\n2\n":    "line 3: not JSON: the file ends before",
		"[1,\n2\n3]":  "line 3: not JSON: invalid character '3'",
		"[\n1,\n2\n}": "line 4: not JSON: invalid character '}'",
	} {
		if _, err := read(strings.NewReader(text), "a"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestARowOfCellsIsRefused(t *testing.T) {
	for _, row := range []string{
		"\"a\"\t\"b\"", `"a" "b"`, "1\t2", "1 2", "7\t{}", "{}\ttrue", "{}\t{}", `"a ""quoted"" word"`, "2027-11-12", "007", `"a","b"`, `"a";"b"`, `"a"|"b"`,
	} {
		if _, err := read(strings.NewReader(row+"\n"+row+"\n"), "a"); err == nil || !strings.HasPrefix(err.Error(), "line 1: not JSON") {
			t.Errorf("%q: got %v", row, err)
		}
	}
}

func TestAFailedReadIsNotTheEnd(t *testing.T) {
	broken := errors.New("the disk is gone")
	for _, before := range []string{"", "1\n", "[1,", "[1]", `{"a":"b`} {
		if _, err := read(io.MultiReader(strings.NewReader(before), iotest.ErrReader(broken)), "a"); !errors.Is(err, broken) || strings.Contains(err.Error(), "jsontext") {
			t.Errorf("after %q: got %v", before, err)
		}
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestAValueThatNeverEndsIsRefused(t *testing.T) {
	_, err := read(io.MultiReader(strings.NewReader("1\n\""), endless('x')), "a")
	if want := "line 2: the value is larger than 16 MiB"; err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

// valuesByStandardLibrary is what a file of data should give.
func valuesByStandardLibrary(text []byte) (values []json.RawMessage, ok bool) {
	if bytes.HasPrefix(bytes.TrimLeft(text, " \t\r\n"), []byte("[")) {
		err := json.Unmarshal(text, &values)
		return values, err == nil
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var value json.RawMessage
		start := int(decoder.InputOffset())
		if err := decoder.Decode(&value); err != nil {
			return values, errors.Is(err, io.EOF)
		}
		gap := string(text[start : int(decoder.InputOffset())-len(value)])
		if start > 0 && !strings.ContainsAny(gap, "\r\n") && (text[start-1] != '}' || value[0] != '{' || strings.Contains(gap, "\t")) {
			return values, false
		}
		values = append(values, value)
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{first + "\r\n" + second, "[\n" + first + ",\n[1]]", "\ufeff1 2\n\"a\"", "[1][", "{\"a\":\n\n", utf16(unicode.BigEndian, first)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		events, err := read(bytes.NewReader(text), "")
		trickled, trickledErr := read(iotest.OneByteReader(bytes.NewReader(text)), "")
		if !reflect.DeepEqual(events, trickled) || (err == nil) != (trickledErr == nil) {
			t.Fatalf("read whole: %v, %v; a byte at a time: %v, %v", events, err, trickled, trickledErr)
		}
		if !utf8.Valid(text) {
			return
		}

		entries, err := read(bytes.NewReader(text), "a")
		text = bytes.TrimPrefix(text, []byte("\ufeff"))
		lines := bytes.Split(text, []byte("\n"))
		want, ok := valuesByStandardLibrary(text)
		if ok != (err == nil) || ok && len(entries) != len(want) {
			t.Fatalf("got %d values and %v; the standard library gets %d, %t", len(entries), err, len(want), ok)
		}
		if fault, is := errors.AsType[*eventfile.Fault](err); !ok && (!is || fault.Line < 1 || fault.Line > len(lines)) {
			t.Fatalf("%v is on none of %d lines", err, len(lines))
		}
		for i := 0; ok && i < len(want); i++ {
			start, _, _ := bytes.Cut(want[i], []byte("\n"))
			if got := entries[i]; !bytes.Equal(got.Data, want[i]) || !bytes.Contains(lines[got.Line-1], start) {
				t.Fatalf("got %s on line %d, want %s", got.Data, got.Line, want[i])
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	file := strings.Repeat(fmt.Sprintf(`{"type":"invoice.paid","data":{"note":%q}}`+"\n", strings.Repeat("x", 1000)), 1000)
	b.SetBytes(int64(len(file)))
	for b.Loop() {
		if _, err := read(strings.NewReader(file), ""); err != nil {
			b.Fatal(err)
		}
	}
}
