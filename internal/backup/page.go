package backup

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/store"
)

// A page is a list of values: the table's name, its columns, and then each row's.
// A value is a tag and a varint, which is the number itself or the length of what follows.
const (
	numberTag = 'i'
	textTag   = 't'
	bytesTag  = 'b'
	nullTag   = '0'
)

func appendPage(out []byte, page store.Page) ([]byte, error) {
	for _, row := range append([][]any{{page.Table, page.Columns}}, page.Rows...) {
		for _, value := range row {
			switch value := value.(type) {
			case int64:
				out = binary.AppendVarint(append(out, numberTag), value)
			case string:
				out = append(binary.AppendVarint(append(out, textTag), int64(len(value))), value...)
			case []byte:
				tag := byte(bytesTag)
				if value == nil {
					tag = nullTag
				}
				out = append(binary.AppendVarint(append(out, tag), int64(len(value))), value...)
			default:
				return nil, fmt.Errorf("the table %s has a value of type %T, which pombo never stores", page.Table, value)
			}
		}
	}
	return out, nil
}

func parsePage(in []byte) (page store.Page, ok bool) {
	values, ok := parseValues(in)
	if !ok || len(values) < 2 {
		return page, false
	}
	page.Table, _ = values[0].(string)
	page.Columns, _ = values[1].(string)
	width, values := strings.Count(page.Columns, ",")+1, values[2:]
	for i, value := range values {
		if reflect.TypeOf(value) != reflect.TypeOf(values[i%width]) {
			return page, false
		}
	}
	page.Rows = slices.Collect(slices.Chunk(values, width))
	return page, len(values)%width == 0
}

func parseValues(in []byte) (values []any, ok bool) {
	for len(in) > 0 {
		tag := in[0]
		number, length := binary.Varint(in[1:])
		if length <= 0 {
			return nil, false
		}
		switch in = in[1+length:]; {
		case tag == numberTag:
			values = append(values, number)
		case tag == nullTag:
			values = append(values, []byte(nil))
		case number < 0 || number > int64(len(in)):
			return nil, false
		case tag == textTag:
			values, in = append(values, string(in[:number])), in[number:]
		case tag == bytesTag:
			values, in = append(values, in[:number]), in[number:]
		default:
			return nil, false
		}
	}
	return values, true
}
