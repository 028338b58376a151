package format1

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pombo/pombo/internal/redisx"
)

const (
	redisDir    = "redis"
	archiveFile = "archive.db"

	// The tombstone is all that stays of the old Redis: an append-only file with one
	// command, which makes format 1's nodes refuse the directory and say why.
	tombstoneFile = "appendonly.aof"
	tombstone     = "*4\r\n$4\r\nHSET\r\n$10\r\n" + metaKey + "\r\n$6\r\nformat\r\n$1\r\n2\r\n"
)

// FromDataDir copies a data directory's store of format 1, if it has one, and then
// removes it. The caller must hold the directory's lock, which shows that no old node runs.
func (u Upgrade) FromDataDir(ctx context.Context, dataDir string) error {
	dir := filepath.Join(dataDir, redisDir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) == 0 || len(entries) == 1 && hasTombstone(dir) {
		return u.checkNoArchive(ctx)
	}
	if err := trimUnwritten(dir); err != nil {
		return err
	}
	u.Log.Info("loading the earlier release's data", "directory", dir)
	private, err := redisx.StartPrivate(ctx, dir, u.Log, "--appendonly", "yes", "--appendfsync", "always", "--auto-aof-rewrite-percentage", "0")
	if err != nil {
		return err
	}
	client := private.Dial()
	m, err := readMeta(ctx, client)
	switch {
	case err == nil && m.ID != "":
		err = u.takeOver(ctx, source{client, m, filepath.Join(dataDir, archiveFile)})
	case err == nil:
		err = u.checkNoArchive(ctx)
	}
	_ = client.Close()
	if private.Stop(); err != nil || m.Format == "" {
		return err
	}
	return bury(dir)
}

func hasTombstone(dir string) bool {
	path := filepath.Join(dir, tombstoneFile)
	if info, err := os.Stat(path); err != nil || info.Size() != int64(len(tombstone)) {
		return false // Redis 6 kept all its data under that name
	}
	content, _ := os.ReadFile(path)
	return string(content) == tombstone
}

// bury leaves only the tombstone. After each of its steps Redis can load the directory, so the next start can finish.
func bury(dir string) error {
	draft := filepath.Join(dir, "tombstone")
	file, err := os.OpenFile(draft, os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(tombstone)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	discarded := filepath.Join(dir, "discarded")
	if err := errors.Join(os.Rename(draft, filepath.Join(dir, tombstoneFile)), os.RemoveAll(discarded)); err != nil {
		return err
	}
	if err := os.Rename(filepath.Join(dir, "appendonlydir"), discarded); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries, err := os.ReadDir(dir)
	for i := 0; i < len(entries) && err == nil; i++ {
		if name := entries[i].Name(); name != tombstoneFile {
			err = os.RemoveAll(filepath.Join(dir, name))
		}
	}
	return err
}
