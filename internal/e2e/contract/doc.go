// Package contract holds the service to what docs/api.md promises, through the
// REST API and what receivers get.
package contract
