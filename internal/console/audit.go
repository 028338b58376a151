package console

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
)

// An auditRow is an entry of the trail in words.
type auditRow struct {
	audit.Entry
	What, Who, Link string
	Fields          []auditField
}

// From and To are both empty for a secret.
type auditField struct{ Label, From, To string }

// audit shows one tenant's trail, or that of all.
func (c *console) audit(v *visit) error {
	entries, err := audit.List(v.Context(), c.Store.DB(), v.Tenant, v.paging())
	if err != nil {
		return err
	}
	rows := input.Page[auditRow]{NextCursor: entries.NextCursor}
	for _, entry := range entries.Data {
		rows.Data = append(rows.Data, v.rowOf(entry))
	}
	return show(v, "audit", rows)
}

// The lists that hold the subjects of each kind of action.
var subjectLists = map[string]string{"subscription": "subscriptions", "secret": "subscriptions", "delivery": "deliveries", "replay": "replays", "event": "events"}

func (v *visit) rowOf(entry audit.Entry) auditRow {
	kind, _, _ := strings.Cut(entry.Action, ".")
	row := auditRow{Entry: entry, What: strings.NewReplacer(".", " ", "_", " ").Replace(entry.Action), Who: v.whoIs(entry)}
	switch kind {
	case "tenant":
		row.What, row.Subject = "contact"+strings.TrimPrefix(row.What, kind), ""
	case "token":
		row.What = "portal link" + strings.TrimPrefix(row.What, kind)
	}
	if list := subjectLists[kind]; list != "" && entry.Tenant != nil {
		of := *v
		of.Tenant = *entry.Tenant
		row.Link = of.pathTo(list, entry.Subject)
	}
	for _, name := range slices.Sorted(maps.Keys(entry.Changes)) {
		change := entry.Changes[name]
		field := auditField{labelOf(name), v.wordsFor(name, change.From), v.wordsFor(name, change.To)}
		if field.From != field.To || change.From == nil && change.To == nil {
			row.Fields = append(row.Fields, field)
		}
	}
	return row
}

// whoIs does not tell a customer what the operator calls its keys.
func (v *visit) whoIs(entry audit.Entry) string {
	switch who := entry.Actor; {
	case who.Role == "tenant":
		return cmp.Or(who.Name, "Someone with a portal link")
	case who.Role == "recipient":
		return "The address's owner"
	case v.InPortal():
		return cmp.Or(v.Brand().Name, "The sender")
	case who.Role == "system":
		return "pombo"
	default:
		return cmp.Or(who.Name, "The first key") + " (" + who.Role + ")"
	}
}

func labelOf(name string) string {
	if i := slices.IndexFunc(settings, func(s setting) bool { return s.Name == name }); i >= 0 {
		return settings[i].Label
	}
	return strings.TrimSuffix(sentence(strings.ReplaceAll(name, "_", " ")), ".")
}

// wordsFor returns nothing for a value that means none.
func (v *visit) wordsFor(name string, value jsontext.Value) string {
	var list []string
	switch text := string(value); {
	case slices.Contains([]string{"null", "[]", "{}", "false"}, text):
		return ""
	case text == "true":
		return "yes"
	case json.Unmarshal(value, &list) == nil:
		if name == "signing" {
			for i, profile := range list {
				list[i] = profileLabel(profile)
			}
		}
		return strings.Join(list, ", ")
	case value.Kind() == '"':
		unquoted, _ := jsontext.AppendUnquote(nil, value) // it was decoded as JSON
		if t, err := time.Parse(time.RFC3339, string(unquoted)); err == nil {
			return exactly(t, v.Zone)
		}
		return string(unquoted)
	default:
		return text
	}
}
