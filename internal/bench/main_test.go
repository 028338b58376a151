package bench

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

// TestMain lets the table command start this binary, as its relay and in place of pombo.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "relay":
		Main()
	case len(os.Args) > 1 && os.Args[1] == "serve":
		var cli struct {
			Serve relayAsPombo `cmd:""`
		}
		command := kong.Parse(&cli)
		command.FatalIfErrorf(command.Run())
	default:
		m.Run()
	}
}

// relayAsPombo serves the relay behind pombo's flags, and refuses a start that is not clean.
type relayAsPombo struct {
	Listen       string `required:""`
	DataDir      string `required:""`
	APIKey       string `required:""`
	AllowNetwork string `required:"" enum:"127.0.0.0/8"`
	CAFile       string `name:"ca-file"`
	Database     string
}

func (p relayAsPombo) Run() error {
	if os.Getenv("POMBO_DATABASE") != "" {
		return errors.New("the user's settings were inherited")
	}
	if err := os.Mkdir(p.DataDir, 0o700); err != nil {
		return err
	}
	return relayCommand{Listen: p.Listen, CAFile: p.CAFile}.Run(context.Background(), console{progress: io.Discard})
}

// pomboBench runs the command line, and returns its standard output.
func pomboBench(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var out strings.Builder
	err := execute(newParser(t.Context(), console{out: &out, progress: t.Output()}), args)
	return out.String(), err
}

// runAgainst is the run command against a sender, with the result that it printed.
func runAgainst(t *testing.T, sender http.Handler, flags string, more ...string) (result, error) {
	t.Helper()
	server := httptest.NewServer(sender)
	defer server.Close()
	out, err := pomboBench(t, slices.Concat([]string{"run", "--url", server.URL, "--conc", "4"}, strings.Fields(flags), more)...)
	var res result
	if out != "" {
		if err := json.Unmarshal([]byte(out), &res); err != nil {
			t.Fatalf("output %q is not JSON: %v", out, err)
		}
	}
	return res, err
}

func workloadOf(t *testing.T, flags string) workload {
	t.Helper()
	w, err := row{flags: flags}.workload()
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}
