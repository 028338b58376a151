// Command skewed is pombo with a wall clock that is off by $SKEW_SECONDS.
//
// Go reads the time straight from Linux's vDSO, past any preloaded library, so
// this swaps the runtime's pointer to it. Link with -checklinkname=0.
package main

/*
#include <stdlib.h>
#include <time.h>

static long skew;

static int skewed_time(clockid_t clock, struct timespec *now) {
	int status = clock_gettime(clock, now);
	if (clock == CLOCK_REALTIME) now->tv_sec += skew;
	return status;
}

static void *skewed_clock(void) {
	skew = atol(getenv("SKEW_SECONDS"));
	return skewed_time;
}
*/
import "C"

import (
	_ "unsafe" // for go:linkname

	"github.com/pombo/pombo/internal/cli"
)

//go:linkname clockGettime runtime.vdsoClockgettimeSym
var clockGettime uintptr

func main() {
	clockGettime = uintptr(C.skewed_clock())
	cli.Main()
}
