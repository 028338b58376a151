package app

import (
	"net/http"
	"slices"
	"strings"

	"github.com/rs/cors"

	"github.com/pombo/pombo/internal/api"
	"github.com/pombo/pombo/internal/console"
)

func (a *App) handler() http.Handler {
	s := &a.Settings
	if s.Role == "worker" {
		return api.NewWorkerRouter(a.Services)
	}
	// The console sees only the requests that match no API route, so it adds no cost to the API's calls.
	router := api.NewRouter(a.Services)
	router.NotFoundHandler = console.New(console.Parts{
		Services: a.Services, SignatureHeader: s.SignatureHeader, Root: s.pathPrefix, Brand: s.Brand(), PortalOrigins: s.PortalOrigin,
	}, router.NotFoundHandler)
	return underPrefix(s.pathPrefix, withCORS(s.PortalOrigin, router))
}

// underPrefix serves each path with the prefix, as a proxy passes it on, and also
// without, as probes and programs that reach the node directly ask for it.
func underPrefix(prefix string, next http.Handler) http.Handler {
	if prefix == "" {
		return next
	}
	stripped := http.StripPrefix(prefix, next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, prefix+"/"):
			stripped.ServeHTTP(w, r)
		case r.URL.Path == prefix:
			http.Redirect(w, r, prefix+"/", http.StatusFound)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// withCORS lets pages of the given origins call the API with a tenant's token. They
// cannot read an answer to a key, which must never be in a browser, or any of our pages.
func withCORS(origins []string, next http.Handler) http.Handler {
	if len(origins) == 0 {
		return next
	}
	api := cors.New(cors.Options{
		AllowOriginVaryRequestFunc: func(r *http.Request, origin string) (bool, []string) {
			_, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
			return slices.Contains(origins, origin) && (credential == "" || strings.HasPrefix(credential, "pombo_tok_")), []string{"Authorization"}
		},
		AllowedMethods: []string{"GET", "POST", "PUT", "PATCH", "DELETE"},
		AllowedHeaders: []string{"Authorization", "Content-Type", "If-Match"},
		ExposedHeaders: []string{"ETag", "Retry-After"},
		MaxAge:         600,
	}).Handler(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Origin") != "" && strings.HasPrefix(r.URL.Path, "/v1/") {
			api.ServeHTTP(w, r)
			return
		}
		next.ServeHTTP(w, r)
	})
}
