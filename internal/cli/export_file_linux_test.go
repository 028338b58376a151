package cli

import (
	"io"
	"os"
	"path/filepath"
	"testing"
)

// A kill leaves the directory as it is at that moment.
func TestAnExportUnderWayHasNoFileInItsDirectory(t *testing.T) {
	dir := t.TempDir()
	name := filepath.Join(dir, "today")
	err := writeExport(name, func(out io.Writer) error {
		_, err := io.WriteString(out, "customers' data")
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			t.Errorf("a kill would leave %s", entries[0].Name())
		}
		return err
	})
	saved, _ := os.ReadFile(name)
	if entries, _ := os.ReadDir(dir); err != nil || string(saved) != "customers' data" || len(entries) != 1 {
		t.Errorf("got %v, %q and the files %v", err, saved, entries)
	}
}
