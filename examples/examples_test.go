// Package examples holds one program for each script of the articles that reins follows.
package examples

import (
	"bytes"
	"cmp"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

func build(t *testing.T, packages ...string) string {
	bin := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", append([]string{"build", "-o", bin}, packages...)...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return bin
}

func TestExamples(t *testing.T) {
	bin := build(t, "./chat", "./systemprompt", "./memory", "./toolcall")
	say := providertest.Say
	for name, c := range map[string]struct {
		args                 string
		replies              []providertest.Reply
		stdout, stderr, sent string
		key                  string
	}{
		"chat":         {args: "chat Why so?", replies: []providertest.Reply{say("Because\x1b[2J.")}, stdout: "Because\uFFFD[2J.\n", sent: "Why so?"},
		"systemprompt": {args: "systemprompt", replies: []providertest.Reply{say("Use dir.")}, stdout: "Use dir.\n", sent: "You help"},
		"memory":       {args: "memory", replies: []providertest.Reply{say("Qubits."), say("Coins.")}, stdout: "Qubits.\nCoins.\n", sent: "Qubits."},
		"toolcall": {
			args:    "toolcall",
			replies: []providertest.Reply{providertest.Call("Get-VnetPeeringStatus", `{"VnetName":"v","ResourceGroup":"g"}`), say("Yes.")},
			stdout:  "Yes.\n", sent: `{"VnetName":"v","ResourceGroup":"g","PeeringStatus":"Connected"}`,
		},
		"key on request": {args: "chat -key-env OPENAI_API_KEY", replies: []providertest.Reply{say("Hi.")}, stdout: "Hi.\n", key: "Bearer sk-test"},
		"failure":        {args: "chat", replies: []providertest.Reply{{Err: &provider.Error{Kind: provider.ErrCutOff, Partial: "Bru"}}}, stderr: "cut off"},
		"no Foundry":     {args: "chat -provider= -base-url=", stderr: "winget install"},
		"no key":         {args: "chat -base-url=", stderr: "OPENAI_API_KEY is not set"},
	} {
		t.Run(name, func(t *testing.T) {
			script := providertest.NewScript(c.replies...)
			url := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if got := r.Header.Get("Authorization"); got != c.key {
					t.Errorf("the server was sent the key %q", got)
				}
				providertest.ChatHandler(script).ServeHTTP(w, r)
			}))
			words := strings.Fields(c.args)
			cmd := exec.CommandContext(t.Context(), filepath.Join(bin, words[0]), append([]string{"-provider", "OpenAI", "-model", "m", "-base-url", url}, words[1:]...)...)
			if cmd.Env = []string{"SYSTEMROOT=" + os.Getenv("SYSTEMROOT")}; c.replies != nil {
				cmd.Env = append(cmd.Env, "OPENAI_API_KEY=sk-test")
			}
			var stderr bytes.Buffer
			cmd.Stderr = &stderr
			if stdout, err := cmd.Output(); string(stdout) != c.stdout || (err != nil) != (c.stderr != "") {
				t.Errorf("got %q, %v, %s", stdout, err, &stderr)
			}
			testkit.Contains(t, stderr.String(), cmp.Or(c.stderr, "Using m at"))
			var sent strings.Builder
			for _, req := range script.Requests() {
				for _, m := range req.Messages {
					sent.WriteString(req.System + m.Text)
				}
			}
			testkit.Contains(t, sent.String(), c.sent)
		})
	}
}
