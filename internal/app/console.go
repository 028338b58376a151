package app

import "context"

// ConsoleLink returns a link that signs one browser into the console as an
// admin. It works once, within access.LinkLife.
func (a *App) ConsoleLink(ctx context.Context) (string, error) {
	return a.Services.Access.ConsoleLink(ctx, a.Services.PublicURL)
}
