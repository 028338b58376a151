// Package datadir is the directory in which a service with no external Redis
// keeps its data and its generated keys, and where commands find that service.
package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"github.com/joho/godotenv"

	"github.com/pombo/pombo/internal/input"
)

// Dir is the path of a data directory.
type Dir string

// Default is used unless the operator names another.
const Default = "./pombo-data"

// Queue is where the private Redis has its socket and its log.
func (d Dir) Queue() string { return d.file("queue") }

// Database is the SQLite file.
func (d Dir) Database() string { return d.file("pombo.db") }

// KeysFile holds the generated keys, as lines for a shell.
func (d Dir) KeysFile() string { return d.file("keys.env") }

func (d Dir) file(name string) string { return filepath.Join(string(d), name) }

// ErrInUse says that another process holds the directory.
var ErrInUse = errors.New("another pombo is using the data directory")

// Lock makes the directory and keeps other processes out until unlock.
func (d Dir) Lock() (unlock func(), err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, fmt.Errorf("--data-dir: %w", err)
	}
	lock := flock.New(d.file("lock"))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("--data-dir: %w", err)
	}
	if !locked {
		return nil, fmt.Errorf("%w %s; stop it, or give this one another --data-dir", ErrInUse, d)
	}
	return func() { _ = lock.Unlock() }, nil
}

// Keys are the keys that pombo generated because none was given. Either may be empty.
type Keys struct {
	API, Encryption string
}

// Keys reads the generated keys.
func (d Dir) Keys() (Keys, error) {
	saved, err := os.ReadFile(d.KeysFile())
	if errors.Is(err, fs.ErrNotExist) {
		return Keys{}, nil
	}
	if err != nil {
		return Keys{}, err
	}
	values, err := godotenv.UnmarshalBytes(input.Text(saved))
	if err != nil { // its text may quote a key
		return Keys{}, fmt.Errorf("%s is not lines of NAME=value", d.KeysFile())
	}
	return Keys{values["POMBO_API_KEY"], values["POMBO_ENCRYPTION_KEY"]}, nil
}

// String is the lines of a keys file.
func (k Keys) String() (lines string) {
	if k.API != "" {
		lines += "POMBO_API_KEY=" + k.API + "\n"
	}
	if k.Encryption != "" {
		lines += "POMBO_ENCRYPTION_KEY=" + k.Encryption + "\n"
	}
	return lines
}

// SaveKeys returns once the keys are on disk: secrets encrypted with a key that
// a crash then lost could never be read.
func (d Dir) SaveKeys(keys Keys) error {
	draft := d.KeysFile() + ".new"
	file, err := os.OpenFile(draft, os.O_CREATE|os.O_WRONLY|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(keys.String())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := os.Rename(draft, d.KeysFile()); err != nil {
		return err
	}
	dir, err := os.Open(string(d))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// Announce records where the service listens, until withdraw.
func (d Dir) Announce(url string) (withdraw func(), err error) {
	return func() { _ = os.Remove(d.file("url")) }, os.WriteFile(d.file("url"), []byte(url+"\n"), 0o600)
}

// URL returns where the directory's service listens, or "" if none has announced itself.
func (d Dir) URL() string {
	text, _ := os.ReadFile(d.file("url"))
	return strings.TrimSpace(string(text))
}
