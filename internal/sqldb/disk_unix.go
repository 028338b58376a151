//go:build unix

package sqldb

import "syscall"

// freeOnDisk returns the bytes that this user may still write to the disk that holds path.
func freeOnDisk(path string) (int64, error) {
	var disk syscall.Statfs_t
	err := syscall.Statfs(path, &disk)
	return int64(disk.Bavail) * int64(disk.Bsize), err //nolint:unconvert // the types differ between systems
}
