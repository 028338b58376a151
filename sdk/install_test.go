package sdk

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// project is a user's directory, which has one package installed, its tests, and the manual's code.
type project struct {
	dir, program string
	env          []string
}

func (p project) with(env ...string) project {
	p.env = append(env, p.env...)
	return p
}

func (p project) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), p.env...)
	return cmd
}

func (p project) run(t *testing.T, program string, args ...string) string {
	t.Helper()
	output, err := p.command(program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, output)
	}
	return string(output)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newProject saves each of the manual's blocks under the name in its first line.
func newProject(t *testing.T, dir, program, tests, fence string) project {
	check(t, os.CopyFS(dir, os.DirFS("testdata")))
	check(t, os.CopyFS(filepath.Join(dir, "tests"), os.DirFS(tests)))
	manual := testkit.Must(os.ReadFile("../docs/sdk.md"))(t)
	for _, block := range regexp.MustCompile("(?s)```"+fence+"\n(?://|#) (\\S+)\n(.*?)```").FindAllSubmatch(manual, -1) {
		check(t, os.WriteFile(filepath.Join(dir, string(block[1])), block[2], 0o600))
	}
	return project{dir: dir, program: program}
}

func installTypeScript(t *testing.T) project {
	npm, source := testservers.Require(t, "npm"), filepath.Join(testkit.Root(t), "sdk/typescript")
	modules, parent := filepath.Join(source, "node_modules"), t.TempDir()
	if _, err := os.Stat(modules); err != nil {
		testservers.Missing(t, "what the TypeScript package needs (npm ci in sdk/typescript)")
	}
	// Node finds Express and the database clients in the directory above the project's.
	check(t, os.Symlink(modules, filepath.Join(parent, "node_modules")))
	p := newProject(t, filepath.Join(parent, "app"), testservers.Require(t, "node"), "typescript/test", "js")
	check(t, os.WriteFile(filepath.Join(p.dir, "package.json"), []byte(`{"type": "module"}`), 0o600))

	// The dependencies are packed too, so that the install needs no registry.
	p.run(t, npm, "pack", source)
	p.run(t, npm, "pack", "--ignore-scripts", filepath.Join(modules, "openapi-fetch"), filepath.Join(modules, "openapi-typescript-helpers"))
	archives := testkit.Must(filepath.Glob(filepath.Join(p.dir, "*.tgz")))(t)
	p.run(t, npm, append([]string{"install", "--offline", "--no-audit", "--no-fund"}, archives...)...)
	return p
}

func installPython(t *testing.T) project {
	p := newProject(t, t.TempDir(), testservers.Python(t, testkit.Root(t)), "python/tests", "python")
	source, site := t.TempDir(), t.TempDir()
	check(t, os.CopyFS(source, os.DirFS("python"))) // a build leaves files beside its source
	p.run(t, p.program, "-m", "pip", "install", "--no-index", "--no-build-isolation", "--target", site, source)
	return p.with("PYTHONPATH=" + site + string(os.PathListSeparator) + p.dir)
}
