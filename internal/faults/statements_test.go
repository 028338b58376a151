package faults

import (
	"bytes"
	"sync"
)

// pgx sends a statement's text once, and from then on a name that is a digest of that text.
var (
	statementPrefix = []byte("stmtcache_")
	statementTexts  sync.Map // by name
)

// eachStatement visits the statements that a request to PostgreSQL names. text is empty where it runs one.
func eachStatement(request []byte, visit func(at int, name, text string)) {
	for at := 0; ; at++ {
		skip := bytes.Index(request[at:], statementPrefix)
		if skip < 0 {
			return
		}
		at += skip
		if fields := bytes.SplitN(request[at:], []byte{0}, 3); len(fields) == 3 {
			visit(at, string(fields[0]), string(fields[1]))
		}
	}
}

func learnStatements(request []byte) {
	eachStatement(request, func(_ int, name, text string) {
		if len(text) > 1 { // a message that only describes a statement is followed by the next one's letter
			statementTexts.Store(name, []byte(text))
		}
	})
}

// runsAt returns where a request runs a statement that holds some words, or -1.
func runsAt(request []byte, words string) int {
	found := -1
	eachStatement(request, func(at int, name, text string) {
		if known, ok := statementTexts.Load(name); ok && text == "" && bytes.Contains(known.([]byte), []byte(words)) {
			found = at
		}
	})
	return found
}

// commitAt returns where the COMMIT is in a request that ends a change to tenants, or -1.
func commitAt(request []byte) int {
	if runsAt(request, "UPDATE pombo_tenants") < 0 {
		return -1
	}
	return runsAt(request, "COMMIT")
}

// commitsEvents tells an accept from a commit of results.
func commitsEvents(request []byte) bool { return runsAt(request, "INSERT INTO pombo_event_log") >= 0 }
