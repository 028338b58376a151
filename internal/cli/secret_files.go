package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/pombo/pombo/internal/input"
)

// secretVariables can hold a secret, so each has a twin that ends in _FILE and names a file.
var secretVariables = []string{
	"POMBO_API_KEY", "POMBO_ENCRYPTION_KEY", "POMBO_SECRET", "POMBO_DATABASE", "POMBO_REDIS",
	"POMBO_OUTBOX", "POMBO_SMTP_URL", "POMBO_EGRESS_PROXY", "POMBO_OTLP_ENDPOINT",
}

// secretFromFile is a kong resolver, which is asked only about flags that the command line lacks.
func secretFromFile(_ *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	for _, variable := range flag.Envs {
		name := os.Getenv(variable + "_FILE")
		if name == "" || !slices.Contains(secretVariables, variable) {
			continue
		}
		if os.Getenv(variable) != "" {
			return nil, fmt.Errorf("%[1]s and %[1]s_FILE are both set; keep one", variable)
		}
		saved, err := os.ReadFile(name)
		if err != nil { // without the name, which may be the secret itself, put in the wrong variable
			return nil, fmt.Errorf("%s_FILE: cannot read the file that it names: %w", variable, errors.Unwrap(err))
		}
		text := strings.TrimSpace(string(input.Text(saved)))
		if text == "" {
			return nil, fmt.Errorf("%s_FILE: %s is empty", variable, name)
		}
		if flag.IsSlice() && flag.Tag.Sep == ',' {
			text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' || r == ',' }), ",")
		}
		return text, nil
	}
	return nil, nil
}
