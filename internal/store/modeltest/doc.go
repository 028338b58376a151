// Package modeltest holds the store against a plain model of the promises on
// order, caps and attempts, under random work and crashes.
//
// A longer search, with other seeds:
//
//	go test ./internal/store/modeltest -rapid.checks 5000 -rapid.steps 100 -rapid.seed 0
package modeltest
