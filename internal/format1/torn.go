package format1

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
)

// trimUnwritten cuts off the zeros that some file systems show, after a power
// cut, for the end of a file that was never synced. Redis drops half a command
// by itself, but refuses to start on these. No whole command ends in a zero.
func trimUnwritten(dir string) error {
	names, err := fs.Glob(os.DirFS(dir), "appendonlydir/*.incr.aof")
	for i := 0; i < len(names) && err == nil; i++ {
		err = trimZeros(filepath.Join(dir, names[i]))
	}
	return err
}

func trimZeros(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	buffer := make([]byte, 64<<10)
	for size := info.Size(); size > 0; {
		tail := buffer[:min(size, int64(len(buffer)))]
		if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return err
		}
		zeros := len(tail) - len(bytes.TrimRight(tail, "\x00"))
		if zeros == 0 {
			break
		}
		size -= int64(zeros)
		if err := file.Truncate(size); err != nil {
			return err
		}
	}
	return nil
}
