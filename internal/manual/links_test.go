package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
)

var (
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	pages := func(dir string) []string {
		return testkit.Must(filepath.Glob(filepath.Join(testkit.Root(t), dir, "*.md")))(t)
	}
	for _, page := range append(pages("."), pages("docs")...) {
		for _, link := range localLink.FindAllStringSubmatch(string(testkit.Must(os.ReadFile(page))(t)), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchorsOf(t, target), anchor) {
				t.Errorf("%s: nothing is at %s", filepath.Base(page), link[0][1:])
			}
		}
	}
}

func anchorsOf(t *testing.T, page string) (anchors []string) {
	for _, title := range heading.FindAllStringSubmatch(string(testkit.Must(os.ReadFile(page))(t)), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
	}
	return anchors
}
