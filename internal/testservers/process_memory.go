package testservers

import (
	"fmt"
	"os"
	"strings"
)

// PeakMemory returns the most bytes that the process has had resident, or zero on a system that does not say.
func (p *Process) PeakMemory() (bytes int64) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	_, _ = fmt.Sscan(line, &bytes)
	return bytes << 10
}
