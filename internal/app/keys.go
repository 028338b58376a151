package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/alecthomas/kong"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/subscriptions"
)

// readKeptKey takes the encryption key from the data directory, if none was given and there is one.
func (s *StoreSettings) readKeptKey() error {
	if s.Redis != "" || len(s.EncryptionKey) > 0 {
		return nil
	}
	keys, err := s.DataDir.Keys()
	s.EncryptionKey = kong.SplitEscaped(keys.Encryption, ',') // as the variable of the same name is read
	return err
}

// keptKey returns one of a data directory's keys, which it generates the first time.
func keptKey(dir datadir.Dir, pick func(*datadir.Keys) *string, generate func() string) (string, error) {
	keys, err := dir.Keys()
	key := pick(&keys)
	if err == nil && *key == "" {
		*key = generate()
		err = dir.SaveKeys(keys)
	}
	return *key, err
}

// ensureEncryptionKey generates a key in the data directory unless there is one already.
func (s *Stores) ensureEncryptionKey(settings *StoreSettings) error {
	if len(s.Keyring) > 0 {
		return nil
	}
	key, err := keptKey(settings.DataDir, func(keys *datadir.Keys) *string { return &keys.Encryption }, subscriptions.GenerateEncryptionKey)
	if err == nil {
		settings.EncryptionKey = []string{key}
		s.Keyring, err = subscriptions.ParseKeyring(settings.EncryptionKey)
	}
	return err
}

// settleKeys generates the keys that were not given. It writes none beside a database whose
// key is missing, since a new keys.env could be taken for the lost one, or backed up over it.
func (a *App) settleKeys(ctx context.Context) error {
	s := &a.Settings
	inUse, err := a.Stores.Store.EncryptionKeys(ctx)
	for _, fingerprint := range inUse {
		if a.Stores.Keyring.Has(fingerprint) {
			continue
		}
		remedy := "add it to --encryption-key, after the new one if you are rotating"
		if len(a.Stores.Keyring) == 0 {
			remedy = "restore " + s.DataDir.KeysFile() + ", or give the key as --encryption-key"
		}
		return fmt.Errorf("the database uses an encryption key that this node lacks (fingerprint %s); %s. "+
			"If it is lost for good, pombo reset-secrets keeps the events and makes new secrets", fingerprint, remedy)
	}
	if err == nil {
		err = a.Stores.ensureEncryptionKey(&s.StoreSettings)
	}
	if err == nil && s.APIKey == "" {
		s.APIKey, err = keptKey(s.DataDir, func(keys *datadir.Keys) *string { return &keys.API }, access.GenerateKey)
	}
	return err
}

// ResetSecrets makes a store usable without the encryption keys that settings lack. It
// calls reset for each subscription that has lost its secret.
func ResetSecrets(ctx context.Context, settings StoreSettings, reset func(tenant, id string)) error {
	if settings.Redis != "" && len(settings.EncryptionKey) == 0 {
		return errors.New("--redis needs --encryption-key, the one that the nodes will have from now on; pombo keygen makes one")
	}
	existing, err := ReadStores(ctx, settings) // unlike OpenStores, it creates none where there is none
	if err != nil {
		return err
	}
	survey, err := existing.Store.Survey(ctx)
	if existing.Close(); err != nil || survey.Nodes > 0 {
		return cmp.Or(err, errors.New("a node is running, so it has the encryption key; copy the key from its settings, or else stop it first"))
	}
	stores, err := OpenStores(ctx, settings)
	if err != nil {
		return err
	}
	defer stores.Close()
	if err := stores.ensureEncryptionKey(&settings); err != nil {
		return err
	}
	return subscriptions.ReplaceLostSecrets(ctx, stores.Store, stores.Keyring, reset)
}
