package subscriptionfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// A column sets a field, or one member of a field that is an object. The columns are
// the JSON fields of a row, so a new setting needs nothing here.
type column struct {
	field, member string
	kind          reflect.Type // nil under an empty heading
}

func (c column) String() string { return strings.TrimSuffix(c.field+"."+c.member, ".") }

func (c column) set(object map[string]any, value any) {
	if c.member == "" {
		object[c.field] = value
		return
	}
	if object[c.field] == nil {
		object[c.field] = map[string]any{}
	}
	object[c.field].(map[string]any)[c.member] = value
}

// fieldName reads "Event Types" as event_types.
func fieldName(heading string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.NewReplacer("-", " ", "\ufeff", "").Replace(heading))), "_")
}

func columnsOf(header []string) ([]column, error) {
	columns := make([]column, len(header))
	for i, heading := range header {
		if strings.TrimSpace(heading) == "" {
			continue
		}
		field, member, _ := strings.Cut(heading, ".")
		c := column{field: fieldName(field), member: strings.TrimSpace(member)}
		switch c.kind = kindOf(reflect.TypeFor[fields](), c.field); {
		case c.kind == nil, c.member == "":
		case c.kind.Kind() == reflect.Map:
			c.kind = c.kind.Elem()
		default:
			c.member = fieldName(c.member)
			c.kind = kindOf(c.kind, c.member)
		}
		if c.kind == nil {
			return nil, fmt.Errorf("the column %.60q is no field of a subscription; rename or delete it, or keep it as metadata.NAME", heading)
		}
		if slices.ContainsFunc(columns, c.overlaps) {
			return nil, fmt.Errorf("two columns set %s; keep one", c)
		}
		columns[i] = c
	}
	return columns, nil
}

func (c column) overlaps(other column) bool {
	return c.field == other.field && (c.member == other.member || c.member == "" || other.member == "")
}

// kindOf returns the type of a struct's JSON field, or nil if it has none of that name.
func kindOf(object reflect.Type, name string) reflect.Type {
	if object.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(object) {
		if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag == name && name != "" {
			return field.Type
		}
	}
	return nil
}
