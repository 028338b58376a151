package telemetry

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
)

func TestAFailedExportIsLoggedWithoutTheCollectorsPath(t *testing.T) {
	collector := httptest.NewServer(http.NotFoundHandler())
	defer collector.Close()
	var lines strings.Builder
	endpoint := &url.URL{Scheme: "http", Host: collector.Listener.Addr().String(), Path: "/traces/hunter2"}
	tracer, err := NewTracer(t.Context(), endpoint, slog.New(slog.NewJSONHandler(&lines, nil)))
	if err != nil {
		t.Fatal(err)
	}
	tracer.Publish(t.Context(), "acme", 1).End(nil)
	if err := tracer.Close(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := lines.String(); !strings.Contains(got, "404 Not Found") || strings.Contains(got, "hunter2") {
		t.Errorf("got the log %q, want the collector's status and not its path", got)
	}
}
