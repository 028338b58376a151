// Package manual has only tests. They do what the README and the guides tell a user to do.
package manual
