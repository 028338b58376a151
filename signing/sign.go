package signing

import (
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"time"
)

// headerRoom fits the three signatures of a rotation, so that a header is built on the stack.
const headerRoom = 256

// Sign returns an X-Signature value, "t=<unix seconds>,v1=<hex>", with one v1 for each key in order.
func Sign(keys []*Key, at time.Time, body []byte) string {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	header := append(make([]byte, 0, headerRoom), "t="...)
	header = append(header, timestamp...)
	for _, key := range keys {
		header = key.appendHex(append(header, ",v1="...), body, timestamp)
	}
	return string(header)
}

// SignStandard returns a Webhook-Signature value: "v1,<base64>" for each key in order, separated by spaces.
func SignStandard(keys []*Key, id string, at time.Time, body []byte) string {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	header := make([]byte, 0, headerRoom)
	for i, key := range keys {
		if i > 0 {
			header = append(header, ' ')
		}
		header = key.appendStandard(append(header, "v1,"...), body, id, timestamp)
	}
	return string(header)
}

// SignBody returns the HMAC of the body alone, in hex. With no time in it, it never expires.
func SignBody(key *Key, body []byte) string {
	return string(key.appendHex(nil, body))
}

func (k *Key) appendHex(dst, body []byte, fields ...string) []byte {
	sum := k.whole.sum(body, fields...)
	return hex.AppendEncode(dst, sum[:])
}

func (k *Key) appendStandard(dst, body []byte, id, timestamp string) []byte {
	sum := k.standard.sum(body, id, timestamp)
	return base64.StdEncoding.AppendEncode(dst, sum[:])
}
