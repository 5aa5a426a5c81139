// Package project_test checks the module as a whole.
package project_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
)

const (
	root   = "../.."
	module = "github.com/reins/reins/"
)

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = root, append(os.Environ(), "GOPROXY=off")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, out)
	}
	return string(out)
}

func TestHeavyDependenciesStayInTheirPackages(t *testing.T) {
	homes := map[string]string{
		"github.com/jackc/":                                "memory/postgres",
		"go.opentelemetry.io/":                             "harness/otel",
		"github.com/modelcontextprotocol/":                 "tools/mcp",
		"github.com/Azure/azure-sdk-for-go/sdk/azidentity": "examples/",
	}
	used := map[string]bool{}
	for line := range strings.Lines(goTool(t, "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...")) {
		name, deps, _ := strings.Cut(strings.TrimPrefix(line, module), " ")
		for heavy, home := range homes {
			if !strings.Contains(" "+deps, " "+heavy) {
				continue
			}
			if used[heavy] = true; !strings.HasPrefix(name, home) && !strings.HasPrefix(name, "examples/") {
				t.Errorf("%s imports %s", name, heavy)
			}
		}
	}
	if len(used) != len(homes) {
		t.Errorf("only %v are used at all, so the list is out of date", used)
	}
}

func TestTheREADMECompiles(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllSubmatch(testkit.Must(os.ReadFile(filepath.Join(root, "README.md"))), -1)
	if len(blocks) == 0 {
		t.Fatal("it has no program")
	}
	for _, block := range blocks {
		program := filepath.Join(t.TempDir(), "main.go")
		testkit.Must(0, os.WriteFile(program, block[1], 0o600))
		goTool(t, "vet", program)
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	for _, page := range append(testkit.Must(filepath.Glob(root+"/docs/*.md")), root+"/README.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`).FindAllStringSubmatch(string(testkit.Must(os.ReadFile(page))), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !strings.Contains(anchors(target), "#-"+link[2]+"\n") {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
		}
	}
}

func anchors(page string) string {
	return strings.NewReplacer(" ", "-", "'", "", "`", "", "\r", "").Replace(strings.ToLower(string(testkit.Must(os.ReadFile(page)))))
}
