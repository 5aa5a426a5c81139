package shell

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	psutil "github.com/shirou/gopsutil/v4/process"
	"go.uber.org/goleak"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t testing.TB, opts Options) *Shell {
	if _, err := exec.LookPath("bash"); err != nil {
		testkit.Missing(t, "install bash to run this test")
	}
	if opts.Language == risk.PowerShell {
		testkit.PowerShell(t)
	}
	if opts.Dir == "" {
		opts.Dir = t.TempDir()
	}
	s := testkit.Must(New(&opts))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func callOf(command string) provider.ToolCall {
	return provider.ToolCall{Name: ToolName, Arguments: string(testkit.Must(json.Marshal(arguments{command})))}
}

// dispatch runs the harmless commands of these tests, whatever their level.
func dispatch(ctx context.Context, s *Shell, commands ...string) []tools.Result {
	var calls []provider.ToolCall
	for _, command := range commands {
		calls = append(calls, callOf(command))
	}
	results, _ := testkit.Must(tools.NewRegistry(s.Tool())).Dispatch(ctx, calls, &tools.Options{Policy: risk.Policy{Run: risk.High}})
	return results
}

func bothShells(t *testing.T, test func(t *testing.T, language risk.Shell, pick func(posix, powerShell string) string)) {
	t.Run("posix", func(t *testing.T) { test(t, risk.POSIX, func(s, _ string) string { return s }) })
	t.Run("powershell", func(t *testing.T) { test(t, risk.PowerShell, func(_, s string) string { return s }) })
}

func TestCommands(t *testing.T) {
	bothShells(t, func(t *testing.T, language risk.Shell, pick func(string, string) string) {
		profile := filepath.Join(t.TempDir(), "profile")
		_ = testkit.Must(0, os.WriteFile(profile, []byte("echo profile"), 0o600))
		for name, value := range map[string]string{"AZURE_OPENAI_API_KEY": "k", "groq_api_key": "k", "KEPT": "kept", "BASH_ENV": profile} {
			t.Setenv(name, value)
		}
		var streamed strings.Builder
		s := open(t, Options{Language: language, Env: []string{"OWN_API_KEY=own"}, MaxOutput: 400, Output: &streamed})
		odd := `a 'b' [é] $c`
		_ = testkit.Must(0, os.Mkdir(filepath.Join(s.Dir(), odd), 0o700))
		cases := []struct {
			command, want string
			code          int
		}{
			{`echo 'Zoë "1" \ $x ` + "`'", `Zoë "1" \ $x ` + "`\n", 0},
			{"\uFEFFecho a\r\necho b\r\n", "a\nb\n", 0},
			{pick(`echo "$AZURE_OPENAI_API_KEY$groq_api_key,$KEPT,$OWN_API_KEY,$#"`, `"$env:AZURE_OPENAI_API_KEY$env:groq_api_key,$env:KEPT,$env:OWN_API_KEY,$($args.Count)"`), ",kept,own,0\n", 0},
			{pick(`cd a*; x=1; export Y=2`, `cd a*; $global:x = 1; $env:Y = 2`), "(exit code 0, no output)", 0},
			{pick(`echo "$x$Y${PWD##*/}"`, `"$x$env:Y$(Split-Path -Leaf $PWD)"`), odd + "\n", 0},
			{`echo a; cd ..; exit 3`, "a\n", 3},
			{pick(`ls`, `Get-ChildItem | Select-Object Name`), odd, 0},
			{pick(`ls; exit 1`, `Get-ChildItem | Select-Object Name; throw 'no'`), odd, 1},
			{`bash -c 'echo warning >&2; cat; exit 7'`, "warning\n", 7},
			{pick(`cat none`, `Get-Item none`), "none", 1},
			{pick(`cat none 2>/dev/null; true`, `Get-Item none -ErrorAction SilentlyContinue`), "no output", 0},
			{`echo (`, pick("syntax error", "expression was expected"), map[risk.Shell]int{risk.POSIX: 2, risk.PowerShell: 1}[language]},
			{pick(`seq 3000`, `1..3000`), "bytes were cut here]\n", 0},
			{"echo start #" + strings.Repeat("x", 200_000), "start\n", 0},
			{`bash -c 'sleep 5 &'; echo left`, "left\n", 0},
		}
		var commands []string
		for _, c := range cases {
			commands = append(commands, c.command)
		}
		for i, got := range dispatch(t.Context(), s, commands...) {
			failed, _ := errors.AsType[*ExitError](got.Err)
			if c := cases[i]; !strings.Contains(got.Text+"\n", c.want) || strings.Contains(got.Text, "profile") || len(got.Text) > 500 || (got.Err == nil) != (c.code == 0) || failed != nil && failed.Code != c.code {
				t.Errorf("%.80s: %s: %q", c.command, got.Status, got.Text)
			}
		}
		testkit.Contains(t, streamed.String(), "\n1500\n")
	})
}

type writerFunc func(string)

func (f writerFunc) Write(p []byte) (int, error) { f(string(p)); return len(p), nil }

func TestTheWholeTreeIsEnded(t *testing.T) {
	bothShells(t, func(t *testing.T, language risk.Shell, _ func(string, string) string) {
		for _, byTimeout := range []bool{false, true} {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			var output string
			s := open(t, Options{Language: language, Timeout: map[bool]time.Duration{true: 5 * time.Second}[byTimeout], Output: writerFunc(func(more string) {
				if output += more; strings.Contains(output, "ready") && !byTimeout {
					cancel()
				}
			})})
			// One in the shell's group, one in a group of its own, and an orphan.
			got := dispatch(ctx, s, `bash -c 'touch x; sleep 60 & echo $!; set -m; sleep 60 & echo $!; (sleep 60 & echo $!); echo ready; wait'`)[0]
			if got.Status != tools.Unknown || byTimeout && !strings.Contains(got.Text, "ready") || len(strings.Fields(output)) != 4 {
				t.Fatalf("got %+v after %q", got, output)
			}
			for _, id := range strings.Fields(output)[:3] {
				for tries := 0; isAlive(testkit.Must(strconv.Atoi(id))); tries++ {
					if time.Sleep(10 * time.Millisecond); tries == 500 {
						t.Fatalf("process %s lives", id)
					}
				}
			}
		}
	})
}

func isAlive(id int) bool {
	status, err := (&psutil.Process{Pid: int32(id)}).Status()
	return err == nil && status[0] != psutil.Zombie
}

func TestGate(t *testing.T) {
	s := open(t, Options{})
	results := testkit.Must(testkit.Must(tools.NewRegistry(s.Tool())).Dispatch(t.Context(), []provider.ToolCall{callOf("touch made"), callOf("rm -r ."), callOf("ls")}, nil))
	if results[0].Status != tools.Refused || !strings.Contains(results[1].Text, "critical") || !strings.Contains(results[2].Text, "no output") {
		t.Errorf("got %+v", results)
	}
}

func TestApprovalIsBoundToTheFolder(t *testing.T) {
	root, transcript := t.TempDir(), memory.New()
	_ = testkit.Must(0, os.Mkdir(filepath.Join(root, "sub"), 0o700))
	script := providertest.NewScript(providertest.Reply{Calls: []provider.ToolCall{callOf("cd sub"), callOf("touch made")}})
	for _, want := range []string{filepath.Join(root, "sub"), root} { // the second is a restarted program
		agent := &harness.Agent{Provider: script, Tools: testkit.Must(tools.NewRegistry(open(t, Options{Dir: root}).Tool()))}
		result, err := agent.Run(t.Context(), transcript, provider.User("Go."))
		if !errors.Is(err, harness.ErrNeedsApproval) || result.Pending[0].Assessment.Scope != want {
			t.Fatalf("got %+v, %v", result, err)
		}
		_ = testkit.Must(0, transcript.Decide(t.Context(), result.Pending[0].Call.ID, memory.Decision{Allow: true}))
	}
}

func TestTrouble(t *testing.T) {
	for _, opts := range []Options{{Language: 7}, {Dir: "none"}, {Timeout: -1}} {
		if _, err := New(&opts); err == nil {
			t.Errorf("%+v passes", opts)
		}
	}
	testkit.Contains(t, dispatch(t.Context(), open(t, Options{Program: "no-such-shell"}), "ls")[0].Text, "install no-such-shell")

	s := open(t, Options{})
	results := dispatch(t.Context(), s, "mkdir a && cd a", "rmdir ../a", "touch made", "ls")
	if !strings.Contains(results[2].Text, "is gone") || !strings.Contains(results[3].Text, "no output") {
		t.Errorf("got %+v", results)
	}
	_ = s.Close()
	testkit.Contains(t, dispatch(t.Context(), s, "ls")[0].Text, "closed")
}

// BenchmarkCommand times a command from its call to its result, with and without a second for the model to think in.
func BenchmarkCommand(b *testing.B) {
	for _, language := range []risk.Shell{risk.POSIX, risk.PowerShell} {
		for _, thinking := range []time.Duration{0, time.Second} {
			b.Run(language.String()+"/"+thinking.String(), func(b *testing.B) {
				s, total := open(b, Options{Language: language}), time.Duration(0)
				for b.Loop() {
					_ = s.Warm()
					time.Sleep(thinking)
					began := time.Now()
					testkit.Contains(b, dispatch(b.Context(), s, "pwd")[0].Text, filepath.Base(s.Dir()))
					total += time.Since(began)
				}
				b.ReportMetric(float64(total)/float64(b.N), "ns/op")
			})
		}
	}
}
