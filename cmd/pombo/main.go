// Command pombo is an outbound webhook service, and its command line.
package main

import "github.com/pombo/pombo/internal/cli"

func main() { cli.Main() }
