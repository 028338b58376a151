package api

import (
	"encoding/json/v2"
	"math"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

var (
	jsonType    = []string{"application/json"}
	problemType = []string{"application/problem+json"}
	noSniffing  = []string{"nosniff"}
	noStoring   = []string{"no-store"}
	marshalling = json.JoinOptions(input.Payload, json.Deterministic(true))
)

// answer sends the result of a service, unless that is an error.
func answer[T any](c *call, status int, value T, err error) error {
	if err != nil {
		return err
	}
	body, err := json.Marshal(&value, marshalling)
	if err == nil {
		c.send(status, jsonType, body)
	}
	return err
}

func (c *call) noContent(err error) error {
	if err == nil {
		c.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// sendPage splices items that are JSON already, since marshalling would reformat their data.
func (c *call) sendPage(items [][]byte, nextCursor *string) error {
	cursor, err := json.Marshal(nextCursor)
	if err != nil {
		return err
	}
	size := len(cursor) + 32
	for _, item := range items {
		size += len(item) + 1
	}
	body := append(make([]byte, 0, size), `{"data":[`...)
	for i, item := range items {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, item...)
	}
	body = append(append(body, `],"next_cursor":`...), cursor...)
	c.send(http.StatusOK, jsonType, append(body, '}'))
	return nil
}

func (c *call) send(status int, contentType []string, body []byte) {
	header := c.w.Header()
	header["Content-Type"] = contentType
	if c.Method == http.MethodGet { // what a cache would keep, or a browser show
		header["Cache-Control"], header["X-Content-Type-Options"] = noStoring, noSniffing
	}
	c.w.WriteHeader(status)
	_, _ = c.w.Write(append(body, '\n')) // fails only if the caller has gone
}

// problemDocument is RFC 9457's.
type problemDocument struct {
	Type   string   `json:"type"`
	Title  string   `json:"title"`
	Status int      `json:"status"`
	Detail string   `json:"detail"`
	Errors []string `json:"errors,omitzero"`
}

// outageLog limits how often an outage is logged, since it fails every request in the same way.
var outageLog = rate.Sometimes{Interval: time.Second}

func (a *api) refuse(c *call, r route, err error) {
	p := problem.From(err)
	if c.Context().Err() == nil { // or else the caller has gone, which is no fault
		a.Metrics.Refused(p.Status)
		if p.Cause != nil {
			outageLog.Do(func() { a.Log.Error("request failed", "route", r.method+" "+r.path, "status", p.Status, "error", err) })
		}
	}
	if p.RetryAfter > 0 {
		c.w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(p.RetryAfter.Seconds()))))
	}
	if p.Status == http.StatusUnauthorized {
		c.w.Header().Set("WWW-Authenticate", `Bearer realm="pombo"`)
	}
	body, _ := json.Marshal(problemDocument{"about:blank", http.StatusText(p.Status), p.Status, p.Detail, p.All}, marshalling) // it takes any string
	c.send(p.Status, problemType, body)
}
