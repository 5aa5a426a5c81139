package foundrylocal

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/testkit"
)

// TestMain lets the test binary play the foundry command, which asks its test what to print.
func TestMain(m *testing.M) {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "foundry.") || filepath.Base(os.Args[0]) == "foundry" {
		os.Exit(playCLI())
	}
	settleTimeout = time.Second
	os.Exit(m.Run())
}

type cliReply struct {
	Output string
	Code   int
	Daemon bool // leave a child behind that holds the output open
	Hang   bool // never exit, while the test lasts
}

func playCLI() int {
	control := string(testkit.Must(os.ReadFile(filepath.Join(filepath.Dir(os.Args[0]), "control"))))
	ask := func(command string) (reply cliReply) {
		if resp, err := http.Post(control, "text/plain", strings.NewReader(command)); err == nil {
			_, _ = json.NewDecoder(resp.Body).Decode(&reply), resp.Body.Close()
		}
		return reply
	}
	reply := ask(strings.Join(os.Args[1:], " "))
	fmt.Print(reply.Output)
	if reply.Daemon {
		daemon := exec.Command(os.Args[0], "linger")
		daemon.Stdout, daemon.Stderr = os.Stdout, os.Stderr
		_ = daemon.Start()
	}
	if reply.Hang {
		ask("linger")
	}
	return reply.Code
}

// installCLI makes a folder with a foundry command that answers through reply.
func installCLI(t testing.TB, reply func(command string) cliReply) string {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	dir, name := testkit.Must(os.MkdirTemp("", "reins-")), "foundry" //nolint:usetesting // Windows cannot remove a program that is still exiting
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	control := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if command := string(testkit.Must(io.ReadAll(r.Body))); command == "linger" {
			<-t.Context().Done()
		} else {
			_ = json.NewEncoder(w).Encode(reply(command))
		}
	}))
	self := testkit.Must(os.Executable())
	if os.Link(self, filepath.Join(dir, name)) != nil {
		testkit.Must(0, os.WriteFile(filepath.Join(dir, name), testkit.Must(os.ReadFile(self)), 0o700))
	}
	testkit.Must(0, os.WriteFile(filepath.Join(dir, "control"), []byte(control), 0o600))
	return dir
}

// onPath makes the stand-in's CLI the only one in PATH.
func (s *standIn) onPath() *standIn {
	s.t.Setenv("PATH", installCLI(s.t, s.cli))
	return s
}

func (s *standIn) cli(command string) cliReply {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, "foundry "+command)
	if s.cliOverride != nil {
		if reply := s.cliOverride(command); reply != nil {
			return *reply
		}
	}
	if s.release == cli08 {
		return s.legacyCLI(command)
	}
	reply := s.currentCLI(command)
	if s.release == cli014 {
		reply.Output = "\x1b[2mfoundrylocald 0.14.0 starting {log-level=info}\x1b[0m\nQNNExecutionProvider: 50%\rQNNExecutionProvider: 100%\r" + reply.Output
	}
	reply.Output = strings.ReplaceAll(reply.Output+"\n", "\n", "\r\n")
	return reply
}

func (s *standIn) legacyCLI(command string) cliReply {
	switch {
	case command == "service status" && s.server == nil:
		return cliReply{Output: "🔴 Model management service is not running!\nTo start it, run: foundry service start"}
	case command == "service status":
		return cliReply{Output: "🟢 Model management service is running on " + s.url + "/openai/status\r\n"}
	case command == "service start":
		s.start()
		return cliReply{Output: "🟢 Service is Started on " + s.url + "/, PID 47804!", Hang: true}
	default:
		return cliReply{Output: "Unrecognized command or argument 'server'.", Code: 1}
	}
}

func (s *standIn) currentCLI(command string) cliReply {
	variants := func(idKey, only string) string {
		entries := slices.DeleteFunc(slices.Clone(s.catalog), func(e entry) bool { return only != "" && e.alias != only })
		return list(entries, func(e entry) string {
			return fmt.Sprintf(`{"alias":%q,%q:%q,"device":%q,"fileSizeMb":2800,"cached":%t,"license":null}`, e.alias, idKey, e.id, e.device, slices.Contains(s.cached, e.id))
		})
	}
	words := append(strings.Fields(command), "", "", "")
	id := s.find(words[2], true, true)
	switch verb := words[0] + " " + words[1]; {
	case command == "server status --output json" && s.initializing > 0:
		s.initializing--
		return cliReply{Output: `{"running":false,"state":"initializing"}`}
	case command == "server status --output json":
		state := map[bool]string{true: "ready", false: "not_running"}[s.server != nil]
		return cliReply{Output: fmt.Sprintf(`{"running":%t,"state":%q,"pid":7,"webUrls":[%q]}`, s.server != nil, state, s.url)}
	case command == "server start":
		s.start()
		s.initializing = 1
		return cliReply{Output: "● success: Server ready", Daemon: true}
	case command == "model list --variants --output json":
		return cliReply{Output: `{"variants":` + variants("variantId", "") + `}`}
	case words[0] != "model":
		return cliReply{Output: "error: Unknown command: '" + words[0] + "'", Code: 2}
	case id == "":
		return cliReply{Output: `{"error":{"code":"MODEL_NOT_FOUND","message":"No model matching it was found in the catalog."}}`, Code: 3}
	case verb == "model info":
		return cliReply{Output: `{"model":{"alias":"` + words[2] + `","contextLength":131072,"variants":` + variants("id", words[2]) + `}}`}
	case verb == "model download" && id == phiID:
		return cliReply{Output: "3.0%\nerror: The disk is full.", Code: 1}
	case verb == "model download":
		s.cached, s.log = append(s.cached, id), append(s.log, "downloaded")
		return cliReply{Output: "[##   ] 12.5 %\r[#### ] \x1b[32m80.0%\x1b[0m"}
	default:
		s.setLoaded(id, verb == "model load")
		return cliReply{Output: `{"success":true,"message":"Done."}`}
	}
}
