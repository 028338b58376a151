package bench

import (
	"context"
	"fmt"
	"os"
	"time"
)

// awaitQuiet returns once the machine is nine tenths idle, or after a minute. A
// sender that writes its history late would otherwise slow the next one's run.
func awaitQuiet(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for ctx.Err() == nil {
		busyBefore, idleBefore := cpuTicks()
		sleep(ctx, time.Second)
		if busy, idle := cpuTicks(); 9*(busy-busyBefore) <= idle-idleBefore {
			return
		}
	}
}

// cpuTicks is zero where there is no /proc.
func cpuTicks() (busy, idle int) {
	stat, _ := os.ReadFile("/proc/stat")
	var user, nice, system, waiting int
	_, _ = fmt.Sscanf(string(stat), "cpu %d %d %d %d %d", &user, &nice, &system, &idle, &waiting)
	return user + nice + system + waiting, idle
}
