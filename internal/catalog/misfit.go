package catalog

import (
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
)

var english = message.NewPrinter(language.English)

// A misfit is one thing to mend in a document.
type misfit struct {
	path, reason string
	wrongType    bool
}

// explain words the first misfit, with its path.
func explain(field string, err error) error {
	fault, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	first := misfitOf(field, fault)
	return problem.Invalid("%s: does not fit the schema: %.500s", first.path, first.reason)
}

func misfitOf(field string, fault *jsonschema.ValidationError) misfit {
	found := misfit{path: input.Path(append([]string{field}, fault.InstanceLocation...)), reason: fault.ErrorKind.LocalizedString(english)}
	if len(fault.Causes) == 0 {
		_, found.wrongType = fault.ErrorKind.(*kind.Type)
		return found
	}
	switch fault.ErrorKind.(type) {
	case *kind.AnyOf, *kind.OneOf:
		return amongAlternatives(field, found.path, fault.Causes)
	case *kind.Contains, *kind.MinContains: // no one item is to blame
		return found
	case *kind.PropertyNames: // the validator goes on to overwrite this one's location
		return misfit{path: field, reason: found.reason}
	default:
		return misfitOf(field, fault.Causes[0])
	}
}

// amongAlternatives blames the only alternative of the value's own type, as in
// "an object or null". Failing that it says what each one lacks.
func amongAlternatives(field, path string, faults []*jsonschema.ValidationError) misfit {
	var misfits []misfit
	var reasons []string
	for _, fault := range faults {
		m := misfitOf(field, fault)
		misfits, reasons = append(misfits, m), append(reasons, m.path+": "+m.reason)
	}
	ofItsType := slices.DeleteFunc(misfits, func(m misfit) bool { return m.wrongType && m.path == path })
	if len(ofItsType) == 1 {
		return ofItsType[0]
	}
	return misfit{path: path, reason: "no alternative fits (" + strings.Join(reasons, "; ") + ")", wrongType: len(ofItsType) == 0}
}
