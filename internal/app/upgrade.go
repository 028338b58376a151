package app

import (
	"context"
	"log/slog"

	"github.com/pombo/pombo/internal/format1"
)

// upgrade moves an earlier release's data into the database, if there is any.
func (s *Stores) upgrade(ctx context.Context, settings StoreSettings, log *slog.Logger) (err error) {
	upgrade := format1.Upgrade{Into: s.Store, HasKey: s.Keyring.Has, Log: log}
	if settings.Redis != "" {
		err = upgrade.FromRedis(ctx, s.Redis)
	} else {
		err = upgrade.FromDataDir(ctx, string(settings.DataDir))
	}
	if err != nil {
		return err
	}
	return s.Store.Reload(ctx) // this node or another may have changed the store's id since it was opened
}
