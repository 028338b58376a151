// Package e2e tests pombo as its users meet it: over HTTP, with real endpoints and a real Redis.
package e2e
