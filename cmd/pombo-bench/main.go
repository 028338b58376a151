// Command pombo-bench measures a webhook sender from outside, on loopback.
package main

import "github.com/pombo/pombo/internal/bench"

func main() {
	bench.Main()
}
