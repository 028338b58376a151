package app_test

import (
	"encoding/json/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/pombo/pombo/internal/app"
	"github.com/pombo/pombo/internal/outbox"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func page(t *testing.T, name string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join(testkit.Root(t), "docs", name)))(t))
}

func TestTheManualListsEveryFlag(t *testing.T) {
	manual := page(t, "configuration.md")
	for _, flag := range kong.Must(&app.Settings{}).Model.Flags {
		if !flag.Hidden && flag.Name != "help" && !strings.Contains(manual, "`--"+flag.Name+"`") {
			t.Errorf("docs/configuration.md lacks --%s", flag.Name)
		}
	}
}

func startWithOutbox(t *testing.T) *testkit.Service {
	f := newFleet(t)
	testservers.Exec(t, f.database, outbox.Schema)
	return f.start("--outbox", f.database)
}

func TestTheDashboardQueriesOnlyWhatANodeReports(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			Targets []struct {
				Expr string `json:"expr"`
			} `json:"targets"`
		} `json:"panels"`
	}
	if err := json.Unmarshal([]byte(page(t, "dashboard.json")), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	var queries []string
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries = append(queries, target.Expr)
		}
	}
	reported := startWithOutbox(t).Call("GET", "/metrics", "").Body
	for _, query := range queries {
		label := ""
		if grouping := regexp.MustCompile(`by \((\w+)\)`).FindStringSubmatch(query); grouping != nil {
			label = grouping[1] + "="
		}
		names := regexp.MustCompile(`\b(pombo|process)_\w+`).FindAllString(query, -1)
		for _, name := range names {
			if !regexp.MustCompile(`(?m)^` + name + `[ {]` + label).MatchString(reported) {
				t.Errorf("%s: no node reports %s %s", query, name, label)
			}
		}
		if len(names) == 0 {
			t.Errorf("%s names no metric", query)
		}
	}
}
