// Package helm_test checks what Helm makes of the chart. No cluster is involved.
package helm_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

var required = []string{"image=pombo:test", "existingSecret=keys", "settings.POMBO_PUBLIC_URL=https://webhooks.example.com"}

func helm(t *testing.T, command string, values ...string) (string, error) {
	args := append(strings.Fields(command), "./pombo")
	for _, value := range values {
		args = append(args, "--set", value)
	}
	output, err := exec.Command(testservers.Require(t, "helm"), args...).CombinedOutput()
	return string(output), err
}

func TestTheChartHasNoDefaultForWhatIsRequired(t *testing.T) {
	for i, value := range required {
		name, _, _ := strings.Cut(value, "=")
		if output, err := helm(t, "template", slices.Delete(slices.Clone(required), i, i+1)...); err == nil || !strings.Contains(output, name+" is required") {
			t.Errorf("without %s: got %s", name, output)
		}
	}
	if output, err := helm(t, "lint --strict", required...); err != nil {
		t.Error(output)
	}
}

func TestThePodsGetTheirSettingsAndProbes(t *testing.T) {
	type probe struct {
		Get struct{ Path, Scheme string } `yaml:"httpGet"`
	}
	var deployment struct {
		Spec struct {
			Template struct {
				Spec struct {
					Grace      int `yaml:"terminationGracePeriodSeconds"`
					Containers []struct {
						Env       []struct{ Name, Value string }
						Liveness  probe `yaml:"livenessProbe"`
						Readiness probe `yaml:"readinessProbe"`
					}
				}
			}
		}
	}
	output, err := helm(t, "template --show-only templates/deployment.yaml", append([]string{
		"tlsSecret=cert", "settings.POMBO_MAX_EVENT_BYTES=2000000", "settings.POMBO_RETRY_SCHEDULE={1s,2s}", "settings.POMBO_ALLOW_HTTP=true",
	}, required...)...)
	if err != nil || yaml.Unmarshal([]byte(output), &deployment) != nil {
		t.Fatal(output)
	}
	pod := deployment.Spec.Template.Spec
	container := pod.Containers[0]
	if pod.Grace < 75 || container.Liveness.Get.Path != "/healthz" || container.Readiness.Get.Path != "/readyz" || container.Readiness.Get.Scheme != "HTTPS" {
		t.Errorf("the pod is %+v", pod)
	}
	help, values := string(testkit.Must(exec.Command(testkit.Binary(t), "serve", "--help").Output())(t)), map[string]string{}
	for _, variable := range container.Env {
		if values[variable.Name] = variable.Value; !strings.Contains(help, "$"+variable.Name+")") {
			t.Errorf("pombo serve does not read %s", variable.Name)
		}
	}
	if values["POMBO_MAX_EVENT_BYTES"] != "2000000" || values["POMBO_RETRY_SCHEDULE"] != "1s,2s" || values["POMBO_ALLOW_HTTP"] != "true" || values["POMBO_TLS_KEY"] == "" {
		t.Errorf("the variables are %v", values)
	}
}
