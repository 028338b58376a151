package input

import (
	"slices"
	"strings"
)

// IfMatch is the header of that name. An empty one sets no condition.
type IfMatch string

// Allows reports whether something with an ETag, or with none if it does not exist, may be changed.
// It also takes an ETag that a compressing proxy has marked as weak, or that has lost its quotes.
func (m IfMatch) Allows(etag string) bool {
	return m == "" || etag != "" && slices.ContainsFunc(strings.Split(string(m), ","), func(tag string) bool {
		tag = strings.TrimPrefix(strings.TrimSpace(tag), "W/")
		return tag == "*" || tag == etag || `"`+tag+`"` == etag
	})
}
