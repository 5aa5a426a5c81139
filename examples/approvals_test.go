//go:build unix

package examples

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider/providertest"
)

func TestApprovals(t *testing.T) {
	program := filepath.Join(build(t, "./approvals"), "approvals")
	for name, store := range map[string]func(*testing.T) string{
		"file": func(*testing.T) string { return "approvals.jsonl" }, "postgres": func(t *testing.T) string { return testkit.StartPostgres(t).URL },
	} {
		t.Run(name, func(t *testing.T) {
			script := providertest.NewScript(providertest.Call("restart_server", `{"name":"web-1"}`), providertest.Say("It is back."))
			flags, folder := []string{"-provider=openai", "-model=m", "-base-url", testkit.Serve(t, providertest.ChatHandler(script)), "-store", store(t)}, t.TempDir()
			for _, step := range []struct {
				args, says string
				restarts   int
			}{
				{"ask Restart web-1.", "Suspended", 0}, {"resume", "Suspended", 0}, {"pending", `call_1_1 high restart_server {"name":"web-1"}`, 0},
				{"approve call_1_1", "", 0}, {"deny call_1_1", "not waiting", 0}, {"resume", "It is back.", 1}, {"resume", "It is back.", 0},
			} {
				cmd := exec.CommandContext(t.Context(), program, append(flags, strings.Fields(step.args)...)...)
				cmd.Dir = folder
				output, err := cmd.CombinedOutput()
				if !strings.Contains(string(output), step.says) || strings.Count(string(output), "Restarting") != step.restarts || (err != nil) != (step.says == "not waiting") {
					t.Fatalf("%s: %v: %s", step.args, err, output)
				}
			}
		})
	}
}
