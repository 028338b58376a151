package contract

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pombo/pombo/internal/testkit"
)

func TestFilesAsPeopleSaveThem(t *testing.T) {
	service := start(t)
	const data = `{"name": "Zoë 😀"}`
	const file = "\r\n{\r\n  \"type\": \"user.created\",\r\n  \"data\": " + data + "\r\n}\r\n\r\n"
	utf16 := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		return testkit.Must(unicode.UTF16(order, mark).NewEncoder().String(file))(t)
	}
	for name, saved := range map[string]string{
		"CRLF": file, "a BOM": "\uFEFF" + file,
		"UTF-16LE": utf16(unicode.LittleEndian, unicode.UseBOM), "UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM),
	} {
		service.run(name, func(_ *testing.T, a *tenant) {
			a.subscribe()
			a.call("POST", "/events", saved, "Content-Type", "application/x-www-form-urlencoded").Want(202) // as curl -d sends it
			a.wantSigned(a.endpoint.Await(1)[0], data)
		})
	}
	service.call("POST", "/events", utf16(unicode.LittleEndian, unicode.IgnoreBOM)).Want(400, "UTF-8")
	service.call("POST", "/events", "{\x00}\x00").Want(400, "UTF-8")
	service.call("POST", "/tokens", "\r\n").Want(201)
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	acme := start(t)
	port := strings.TrimPrefix(acme.endpoint.URL, "http://127.0.0.1")
	same(t, "the url", acme.pombo.Subscribe("acme", " HTTP://LocalHost"+port+"/Café?Q=1#top\r\n").URL, "http://localhost"+port+"/Caf%C3%A9?Q=1#top")

	acme.publish(`"timestamp":"2027-01-02t15:30:00.25+05:30"`)
	request := acme.endpoint.Await(1)[0]
	same(t, "the request", request.Host+request.RequestURI, "localhost"+port+"/Caf%C3%A9?Q=1")
	acme.call("GET", "/feed", "").Want(200, request.Body, `"timestamp":"2027-01-02T10:00:00.25Z"`)

	for _, since := range []string{"2020-01-01T00:00:00+02:00", "2020-01-01T00:00:00.5%2B02:00", "2020-01-01%2000:00:00z", "1960-01-01T00:00:00Z"} {
		acme.call("GET", "/events?since="+since, "").Want(200, request.EventID)
		same(t, "the events until "+since, idsIn(acme.call("GET", "/events?until="+since, "").Want(200)), nil)
	}
	acme.call("POST", "/tokens", `{"expires_in":"7d"}`).Want(201)
}
