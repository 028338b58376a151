package subscriptionfile

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/pombo/pombo/client"
)

func TestEveryWayToSaveARowGivesTheSameSubscription(t *testing.T) {
	const header, row = "tenant,url,secret,event_types,ordered,rate_limit,retry_schedule,headers.X-Key,description\n", `007,https://a.example/,s,"a.*,b",true,2.5,1d,k,café` + "\n"
	const object = `{"tenant":"007","url":"https://a.example/","secret":"s","event_types":["a.*","b"],"ordered":true,"rate_limit":2.5,
		"retry_schedule":["1d"],"headers":{"X-Key":"k"},"description":"café"}`
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(header+row, ",", "\t"))
	want := client.NewSubscription{
		ID: "sub_bf8e8ab89f45bd1f915e9bd2", URL: "https://a.example/", Secret: "s", EventTypes: []string{"a.*", "b"}, Ordered: true, RateLimit: 2.5,
		RetrySchedule: []client.Duration{client.Duration(24 * time.Hour)}, Headers: map[string]string{"X-Key": "k"}, Description: "café",
	}
	for name, file := range map[string]string{
		"CSV":                                 header + row,
		"a BOM and CRLF":                      "\ufeff" + strings.ReplaceAll(header+row, "\n", "\r\n"),
		"CR":                                  strings.ReplaceAll(header+row, "\n", "\r"),
		"UTF-16 with tabs":                    utf16,
		"a title, gaps and a repeated header": "Our endpoints\n\n" + header + ",,,\n" + row + header,
		"Excel in German": "sep=;\nTenant;URL;Secret;Event Types;Ordered;Rate Limit;Retry Schedule;Headers.X-Key;Description;;\n" +
			`"=""007""";https://a.example/;s;a.*, b;WAHR;2,5;1d;k;café;;`,
		"a database's export": "tenant,url,secret,event_types,ordered,rate_limit,retry_schedule,headers,description,filter\n" +
			`007,https://a.example/,s,"{a.*,b}",t,2.50,"[""1d""]","{""X-Key"":""k""}",café,NULL`,
		"JSON":         "\ufeff" + object + "\r\n\r\n",
		"a JSON array": "[\n" + object + "\n]",
	} {
		rows, err := Read([]byte(file))
		if err != nil || len(rows) != 1 || rows[0].Err != nil || rows[0].Tenant != "007" || !reflect.DeepEqual(rows[0].Subscription, want) {
			t.Errorf("%s: got %+v, %v", name, rows, err)
		}
	}
}

func TestEveryBadRowIsNamedWithoutItsSecret(t *testing.T) {
	for file, want := range map[string]map[int]string{
		"tenant,url,secret,rate_limit\na,u,,\na,u,,\nb,u,1.23457E+19,\nc,u,,\"1,000\"\nd,u\ne,u,hush,1,x\nf,u,hu\"sh,\n,u,,\ng,u,caf\xe9,\n7,u,,": {
			3: "same tenant and url as line 2", 4: "secret: a spreadsheet", 5: "two ways", 6: "has 2 cells", 7: "under no heading",
			8: "a quote", 9: "tenant: is required", 10: "not UTF-8",
		},
		`{"tenant":7,"id":1,"url":"u"}
		{"tenant":"a","secret":"hush
		{"tenant":"7","id":"1","url":"v"}
		{"tenant":"a","secrte":"hush"}
		{"tenant":"a","timeout":"soon"}`: {2: "not a JSON object", 3: "same tenant and id as line 1", 4: "secrte", 5: "timeout"},
		`[{"tenant":"a","url":"u"},` + "\n": {2: "cut short"},
	} {
		rows, err := Read([]byte(file))
		for _, row := range rows {
			text, bad := want[row.Line]
			if delete(want, row.Line); bad != (row.Err != nil) || bad && (!strings.Contains(row.Err.Error(), text) || strings.Contains(row.Err.Error(), "hush")) {
				t.Errorf("line %d: got %v, want %q", row.Line, row.Err, text)
			}
		}
		if err != nil || len(want) > 0 {
			t.Errorf("got %v, and no rows for %v", err, want)
		}
	}
}

func TestAnUnfitFileIsRefusedWhole(t *testing.T) {
	for file, want := range map[string]string{
		"acme,https://a.example/": "the columns tenant and url", "tenant,url\n": "no subscriptions", "PK\x03\x04\x00": "not text",
		"tenant,url,secrte": `"secrte" is no field`, "tenant,url,auth,auth.type": "two columns", "tenant,url,url.x": "no field",
	} {
		if _, err := Read([]byte(file)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", file, err, want)
		}
	}
}

func FuzzEachRowIsWholeOrNamed(f *testing.F) {
	f.Add("Title\n\ntenant;url;rate_limit;event_types;headers.X\na;u;2,5;\"{a,b}\";k\n")
	f.Add(`[{"tenant":7,"url":"u","batch":{"max_events":2}},` + "\n" + `{"tenant":"a"`)
	f.Fuzz(func(t *testing.T, file string) {
		rows, _ := Read([]byte(file))
		for _, row := range rows {
			if row.Line < 1 || row.Err == nil && (row.Tenant == "" || row.Subscription.ID == "") {
				t.Errorf("got %+v", row)
			}
		}
	})
}
