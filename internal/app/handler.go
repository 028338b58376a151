package app

import (
	"net/http"

	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/console"
)

func (a *App) handler() http.Handler {
	if a.Settings.Role == "worker" {
		return api.NewWorkerRouter(a.Services)
	}
	// The pages get what the API has no route for, so they cost its calls nothing.
	router := api.NewRouter(a.Services)
	pages := console.Parts{Services: a.Services, SignatureHeader: a.Settings.SignatureHeader}
	router.NotFoundHandler = console.New(pages, router.NotFoundHandler)
	return router
}
