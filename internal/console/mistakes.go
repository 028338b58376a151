package console

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pombo/pombo/internal/problem"
)

// A mistake is one reason why a form was refused.
type mistake struct {
	Field  string // the one that shows it, once a template has asked
	Detail string

	path string // what the detail starts with, such as auth.password
}

// A problem about a field starts with its path, and perhaps an index.
var fieldPath = regexp.MustCompile(`(?s)^([a-z_]+(?:[./][^\s:\[]+)*)(?:\[(\d+)\])?: (.*)`)

func pathOf(err error) string {
	if parts := fieldPath.FindStringSubmatch(problem.From(err).Detail); parts != nil {
		return parts[1]
	}
	return ""
}

// causesOf takes joined errors apart.
func causesOf(err error) (causes []error) {
	joined, ok := err.(interface{ Unwrap() []error })
	switch {
	case ok:
		for _, part := range joined.Unwrap() {
			causes = append(causes, causesOf(part)...)
		}
	case err != nil:
		causes = []error{err}
	}
	return causes
}

// refused reports whether err is the visitor's to mend. If so, the page that is
// shown next says it.
func (v *visit) refused(err error) bool {
	causes := causesOf(err)
	if err == nil || slices.ContainsFunc(causes, func(cause error) bool { return problem.From(cause).Cause != nil }) {
		return false
	}
	v.status = problem.From(err).Status
	for _, cause := range causes {
		if problem.Is(cause, http.StatusPreconditionFailed) {
			cause = errChangedMeanwhile
		}
		path := pathOf(cause)
		if path == "" || !slices.ContainsFunc(v.mistakes, func(m *mistake) bool { return m.path == path }) {
			v.mistakes = append(v.mistakes, &mistake{Detail: problem.From(cause).Detail, path: path})
		}
	}
	return true
}

// Refused reports whether the page answers a form that was refused.
func (v *visit) Refused() bool { return len(v.mistakes) > 0 }

// Mistake returns what is wrong with a field, or with something in it that no other field has shown.
func (v *visit) Mistake(field string) *mistake {
	for _, m := range v.mistakes {
		within := strings.HasPrefix(m.path, field+".") || strings.HasPrefix(m.path, field+"/")
		if m.Field == "" && m.path == field {
			parts := fieldPath.FindStringSubmatch(m.Detail)
			if m.Detail = parts[3]; parts[2] != "" {
				index, _ := strconv.Atoi(parts[2]) // it is digits
				m.Detail = "entry " + strconv.Itoa(index+1) + ": " + m.Detail
			} else if verb, _, _ := strings.Cut(m.Detail, " "); verb == "is" || verb == "has" {
				m.Detail = "this " + m.Detail // the path was its subject
			}
		}
		if m.path == field || within {
			m.Field = cmp.Or(m.Field, field)
		}
		if m.Field == field {
			return m
		}
	}
	return nil
}

// A refusal is what the top of a refused form says.
type refusal struct {
	Unsaved bool
	Marked  int      // mistakes that are shown beside their fields
	Others  []string // the details of the rest
}

// Refusal sums the mistakes up.
func (v *visit) Refusal() (r refusal) {
	r.Unsaved = v.Method == http.MethodPost && v.Caller.Role != ""
	for _, m := range v.mistakes {
		if m.Field == "" {
			r.Others = append(r.Others, m.Detail)
		} else {
			r.Marked++
		}
	}
	return r
}
