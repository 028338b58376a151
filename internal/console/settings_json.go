package console

import (
	"encoding/json/v2"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/subscriptions"
)

// The form reads and writes a subscription as the API's JSON, so it has no code for any one setting.

// noRetries spells the empty schedule, since an empty field means the operator's.
const noRetries = "none"

// valuesOf returns the form's values for a subscription, or for its view.
func valuesOf(subscription any) (url.Values, error) {
	var document map[string]any
	encoded, err := json.Marshal(subscription)
	if err == nil {
		err = json.Unmarshal(encoded, &document)
	}
	values := url.Values{}
	for _, s := range settings {
		value := document[member(s.Name)]
		if object, ok := value.(map[string]any); ok {
			value = object[strings.TrimPrefix(s.Name, member(s.Name)+".")]
		}
		values[s.Name] = s.wordsOf(value)
	}
	return values, err
}

func (s setting) wordsOf(value any) (words []string) {
	switch value := value.(type) {
	case bool:
		if value {
			return []string{"on"}
		}
	case float64:
		return []string{strconv.FormatFloat(value, 'f', -1, 64)}
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			words = append(words, s.wordsOf(item)...)
		}
		switch {
		case s.Control == types || s.Control == choices:
			return words
		case s.Name == "retry_schedule" && len(value) == 0:
			return []string{noRetries}
		case len(value) > 0:
			return []string{spell(words)}
		}
	}
	return nil
}

// An edit is the members of a subscription that a form changes, as JSON has them.
type edit map[string]any

// edit reads the fields that were edited. An object is replaced whole, so one edited field brings the others.
func (f *fields) edit() edit {
	changes := edit{}
	for _, s := range settings {
		action := f.Field(member(s.Name) + "_action") // on credentials that are set
		if action == "replace" || action == "" && f.edited(s.Name) && (!s.Secret || f.Field(s.Name) != "") {
			changes[member(s.Name)] = nil
		}
	}
	for _, s := range settings {
		name, inner, nested := strings.Cut(s.Name, ".")
		if _, changed := changes[name]; !changed || s.authType != "" && s.authType != f.Field("auth.type") {
			continue
		}
		switch value := f.valueOf(s); {
		case !nested:
			changes[name] = value
		case value == nil || value == false:
		case changes[name] == nil:
			changes[name] = edit{inner: value}
		default:
			changes[name].(edit)[inner] = value
		}
	}
	for _, mistake := range causesOf(f.err) {
		delete(changes, member(pathOf(mistake)))
	}
	return changes
}

// valueOf returns nil for an empty field, which restores the default.
func (f *fields) valueOf(s setting) any {
	text := f.Field(s.Name)
	if s.Control == types || s.Control == choices {
		text = strings.Join(f.Form[s.Name], " ")
	}
	switch {
	case s.Control == checkbox:
		return text != ""
	case strings.TrimSpace(text) == "":
		return nil
	case s.read == nil:
		return text
	}
	value, err := s.read(text)
	f.note(s.Name, err)
	return value
}

func (e edit) draft() (draft subscriptions.Draft, err error) {
	document, err := json.Marshal(e)
	if err == nil {
		err = input.Decode(document, &draft)
	}
	return draft, err
}

// mistakesIn returns all that is wrong with an edit. A check stops at the first mistake,
// so each member that has one is set aside, and the rest are checked again.
func (e edit) mistakesIn(check func(subscriptions.Draft) error) (all error) {
	seen := map[string]bool{}
	for progress := true; progress; {
		draft, err := e.draft()
		if err == nil {
			err = check(draft)
		}
		all, progress = errors.Join(all, err), false
		for _, mistake := range causesOf(err) {
			name := member(pathOf(mistake))
			progress, seen[name] = progress || !seen[name], true
			if _, edited := e[name]; edited {
				delete(e, name)
			} else if name != "" {
				e[name] = nil // what is stored no longer fits the edit, so the check goes on without it
			}
		}
	}
	return all
}

func asSchedule(text string) ([]input.Duration, error) {
	if strings.EqualFold(text, noRetries) {
		return []input.Duration{}, nil
	}
	return listOf(asDuration)(text)
}

// asHeaders never quotes a line, which may hold a secret.
func asHeaders(text string) (map[string]string, error) {
	headers := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		name, value, found := strings.Cut(line, ":")
		name = strings.TrimSpace(name)
		switch _, twice := headers[name]; {
		case twice:
			return nil, problem.Invalid("line %d repeats a name; give each header once", i+1)
		case found:
			headers[name] = value
		case name != "":
			return nil, problem.Invalid("line %d has no colon; write each header as Name: value", i+1)
		}
	}
	return headers, nil
}
