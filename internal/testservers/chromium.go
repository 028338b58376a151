package testservers

import (
	"os/exec"
	"testing"
)

// Chromium returns the path of Chromium or Chrome, and calls Missing if neither is installed.
func Chromium(t testing.TB) string {
	t.Helper()
	return firstInstalled(t, "Chromium", "chromium", "chromium-browser", "google-chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
}

func firstInstalled(t testing.TB, what string, programs ...string) string {
	t.Helper()
	for _, program := range programs {
		if path, err := exec.LookPath(program); err == nil {
			return path
		}
	}
	Missing(t, what)
	return ""
}
