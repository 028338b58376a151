// Command portal is a small application that frames pombo's portal in a page of its own.
//
//	pombo serve --portal-origin http://127.0.0.1:3000
//	POMBO_API_KEY=… go run ./examples/portal
package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"html/template"
	"log"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

//go:embed page.html
var pageSource string

var (
	page   = template.Must(template.New("page").Parse(pageSource))
	listen = flag.String("listen", "127.0.0.1:3000", "where to serve")
	pombo  = flag.String("pombo", "http://127.0.0.1:8080", "where this server reaches pombo")
	tenant = flag.String("tenant", "acme", "stands in for the customer who is signed in to your application")
)

type link struct {
	PortalURL string `json:"portal_url"`
}

// Script returns the address of embed.js, which is served beside the portal.
func (l link) Script() string {
	base, _, _ := strings.Cut(l.PortalURL, "/portal#")
	return base + "/assets/embed.js"
}

// newLink asks pombo for a token. The key stays on this server.
func newLink(r *http.Request) (l link, err error) {
	body, _ := json.Marshal(map[string]string{"expires_in": "15m"}) // strings always encode
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, *pombo+"/v1/tenants/"+url.PathEscape(*tenant)+"/tokens", bytes.NewReader(body))
	if err != nil {
		return l, err
	}
	request.Header.Set("Authorization", "Bearer "+os.Getenv("POMBO_API_KEY"))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return l, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusCreated {
		return l, fmt.Errorf("pombo answered %s", response.Status)
	}
	return l, json.NewDecoder(response.Body).Decode(&l)
}

// withLink gives each request a new link. A real application checks its own sign-in here.
func withLink(answer func(http.ResponseWriter, link) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		l, err := newLink(r)
		if err == nil {
			err = answer(w, l)
		}
		if err != nil {
			log.Print(err)
			http.Error(w, "Webhook settings are unavailable just now.", http.StatusBadGateway)
		}
	}
}

func main() {
	flag.Parse()
	http.Handle("GET /{$}", withLink(func(w http.ResponseWriter, l link) error { return page.Execute(w, l) }))
	http.Handle("POST /link", withLink(func(w http.ResponseWriter, l link) error { return json.NewEncoder(w).Encode(l) }))
	log.Printf("open http://%s", *listen)
	log.Fatal((&http.Server{Addr: *listen, ReadHeaderTimeout: 5 * time.Second}).ListenAndServe())
}
