// Package faults tests the built binary under faults, on real databases and real Redis set-ups.
// scripts/faults and scripts/soak are its long runs.
package faults
