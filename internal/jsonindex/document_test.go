package jsonindex

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/work"
)

func within(t *testing.T, use func(*work.Meter)) {
	t.Helper()
	var meter work.Meter
	if err := meter.Run(t.Context(), "acme", work.Budget{Work: math.MaxInt64}, func() { use(&meter) }); err != nil {
		t.Fatal(err)
	}
}

// tree builds what encoding/json would, and checks each lookup against the iteration.
func tree(t *testing.T, d *Document, n Node) any {
	switch d.Kind(n) {
	case '[':
		list := []any{}
		for item := range d.Items(n) {
			if found := d.Item(n, len(list)); found != item {
				t.Fatalf("item %d is at %d, not %d", len(list), item, found)
			}
			list = append(list, tree(t, d, item))
		}
		if d.Len(n) != len(list) {
			t.Fatalf("a list of %d has the length %d", len(list), d.Len(n))
		}
		return list
	case '{':
		object, count := map[string]any{}, 0
		for name, value := range d.Members(n) {
			if found, _ := d.Member(n, d.String(name)); found != value {
				t.Fatalf("%s is at %d, not %d", d.Literal(name), value, found)
			}
			object[d.String(name)] = tree(t, d, value)
			count++
		}
		_, has := object["absent"]
		if _, found := d.Member(n, "absent"); found != has || d.Len(n) != len(object) || count != len(object) {
			t.Fatalf("%v has the length %d, yields %d, and has absent: %t", object, d.Len(n), count, found)
		}
		return object
	case '"':
		return d.String(n)
	case '0':
		return json.Number(d.Literal(n))
	case 'n':
		return nil
	default:
		return d.Kind(n) == 't'
	}
}

func FuzzADocumentReadsAsEncodingJSONDoes(f *testing.F) {
	var wide strings.Builder
	for i := range 50 {
		fmt.Fprintf(&wide, `"k%d":[%d],`, i%40, i)
	}
	for _, seed := range []string{
		``, ` `, `1 2`, `[1,]`, `{"a"}`, `[}`, `nul`, ` -0.0e+1 `, `[[],{},[[ ]],{"":{ }}]`,
		`{"a":1,"\u0061":2,"é":true,"\u00e9":false,"\ud800":null,"\"":"\\"}`, "{\"\xff\":\"\xc3\"}",
		"{" + wide.String() + `"\u006b1":0}`, "[" + strings.Repeat(`"a",{"b":1},`, 20) + "0]",
		`["` + strings.Repeat("a", tagLong-3) + `","` + strings.Repeat("a", tagLong-2) + `","` + strings.Repeat(`\n`, tagParent) + `",` + strings.Repeat("1", 200) + "]",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		within(t, func(meter *work.Meter) {
			d, err := Parse(data, meter)
			if (err == nil) != json.Valid(data) {
				t.Fatalf("got %v, but its validity is %t", err, json.Valid(data))
			}
			if err != nil {
				return
			}
			var want any
			decoder := json.NewDecoder(bytes.NewReader(data))
			decoder.UseNumber()
			if err := decoder.Decode(&want); err != nil {
				t.Fatal(err)
			}
			if got := tree(t, d, Root); !reflect.DeepEqual(got, want) {
				t.Fatalf("got %#v, want %#v", got, want)
			}
			var compact bytes.Buffer
			if err := json.Compact(&compact, data); err != nil {
				t.Fatal(err)
			}
			if got := d.AppendCompact(nil, Root, len(data)); !bytes.Equal(got, compact.Bytes()) || !jsontext.Value(got).IsValid(input.Payload) {
				t.Fatalf("got %s, want %s", got, &compact)
			}
		})
	})
}

func TestTheIndexIsAFewTimesTheTextAtMost(t *testing.T) {
	for item, most := range map[string]float64{`{}`: 1.7, `0`: 2.5, `[[[[[[[[]]]]]]]]`: 5, `{"sku":"0123456789abcdef"}`: 1} {
		data := []byte("[" + strings.Repeat(item+",", 1<<20/(len(item)+1)) + item + "]")
		within(t, func(meter *work.Meter) {
			d, err := Parse(data, meter)
			if err != nil {
				t.Fatal(err)
			}
			if ratio := float64(4*cap(d.index)) / float64(len(data)); ratio > most {
				t.Errorf("%s: the index takes %.1f times the text", item, ratio)
			}
		})
	}
}
