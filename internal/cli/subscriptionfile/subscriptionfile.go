// Package subscriptionfile reads the subscriptions of many tenants from JSON or CSV.
// Its errors quote no value that may be a secret.
package subscriptionfile

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json/v2"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/input"
)

// Row is one subscription, which always has an id, or else what is wrong with it.
type Row struct {
	Line         int // on which it starts
	Tenant       string
	Subscription client.NewSubscription
	Err          error
}

// fields is a row as JSON. Its ids may be integers, as a database's often are.
type fields struct {
	Tenant input.EventID `json:"tenant"`
	ID     input.EventID `json:"id"`
	client.NewSubscription
}

// Read returns every row of a file, the bad ones too. It fails only if the file as a whole is unfit.
func Read(saved []byte) (rows []Row, err error) {
	text := input.Text(saved)
	if bytes.ContainsRune(text[:min(len(text), 512)], 0) {
		return nil, errors.New("the file is not text; save it as CSV or JSON Lines, in UTF-8")
	}
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)))
	if start := bytes.TrimSpace(text); bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		rows = readJSON(text)
	} else if rows, err = readCSV(text); err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, errors.New("the file holds no subscriptions")
	}
	identify(rows)
	return rows, nil
}

var errNotUTF8 = errors.New("not UTF-8; save the file as UTF-8")

// asTheAPIDoes takes every spelling that the service takes, such as 1d for a duration.
var asTheAPIDoes = json.WithUnmarshalers(json.JoinUnmarshalers(
	json.UnmarshalFunc(func(value []byte, d *client.Duration) error { return json.Unmarshal(value, (*input.Duration)(d)) }),
	json.UnmarshalFunc(func(value []byte, m *map[string]string) error { return json.Unmarshal(value, (*input.Strings)(m)) }),
))

func rowOf(line int, object []byte) Row {
	if !utf8.Valid(object) {
		return Row{Line: line, Err: errNotUTF8}
	}
	var given fields
	err := input.Decode(object, &given, asTheAPIDoes)
	given.NewSubscription.ID = string(given.ID)
	return Row{line, string(given.Tenant), given.NewSubscription, cmp.Or(err, input.Tenant.Check("tenant", string(given.Tenant)))}
}

// identify gives an id to each row that lacks one, and refuses a row whose id an earlier one has.
func identify(rows []Row) {
	lines := map[[2]string]int{}
	for i := range rows {
		row, same := &rows[i], "id"
		if row.Subscription.ID == "" {
			row.Subscription.ID, same = idOf(row.Tenant, row.Subscription.URL), "url"
		}
		key := [2]string{row.Tenant, row.Subscription.ID}
		switch first, taken := lines[key]; {
		case row.Err != nil:
		case taken:
			row.Err = fmt.Errorf("has the same tenant and %s as line %d; delete one, or give each an id of its own", same, first)
		default:
			lines[key] = row.Line
		}
	}
}

// idOf leaves out the other settings, so that a row which is edited and imported again
// makes no second subscription. It must never change, for the same reason.
func idOf(tenant, address string) string {
	address = strings.TrimSpace(address)
	if parsed, err := url.Parse(address); err == nil && parsed.User != nil {
		parsed.User = nil // the id would let a password be guessed
		address = parsed.String()
	}
	return fmt.Sprintf("sub_%.12x", sha256.Sum256([]byte(tenant+" "+address)))
}
