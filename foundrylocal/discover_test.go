package foundrylocal

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider/providertest"
)

var statusOutputs = map[string]string{
	`{"running":true,"state":"ready","pid":2828,"webUrls":["http://127.0.0.1:58082"]}` + "\r\n":                            "running [http://127.0.0.1:58082]",
	"\uFEFFQNN: 5%\r\x1b[2K{log}\n{\n \"running\": true,\n \"webUrls\": [\"http://localhost:1/\"]\n}\nbye":                 "running [http://localhost:1]",
	`{"running":true,"webUrls":["http://192.0.2.1:1","http://0.0.0.0:2","http://[::]:3","http://[::1]:0"]}`:                "running [http://127.0.0.1:2 http://[::1]:3]",
	`{"running":false,"state":"initializing"}`:                                                                             "starting []",
	`{"running":false,"state":"not_running","pid":42096,"webUrls":["http://127.0.0.1:62366"]}`:                             "stopped []",
	"see http://127.0.0.1:9\nState     Ready\nWeb URLs  http://127.0.0.1:61371\nPublic Catalog API http://127.0.0.1:8/v1/": "running [http://127.0.0.1:61371]",
	"\x1b[1mState\x1b[0m Ready  \r\n\x1b[1mWeb URLs\x1b[0m \x1b[38;2;1;2;3mhttp://127.0.0.1:5\x1b[0m  \r\n":                "running [http://127.0.0.1:5]",
	"StateReady\nPID60900\nWeb URLs http://127.0.0.1:56172":                                                                "running [http://127.0.0.1:56172]",
	"State Not running\nWeb URLs http://127.0.0.1:5":                                                                       "stopped []",
	"State Initializing":           "starting []",
	"note: Server is not running.": "stopped []",
	"🟢 Model management service is running on http://127.0.0.1:50920/openai/status": "running [http://127.0.0.1:50920]",
	"🟢 Service is Started on http://localhost:5273, PID 42864!":                     "running [http://localhost:5273]",
	"🟢 Model management service is running on http://127.0.0.1:0/openai/status":     "running []",
	"🔴 Model management service is not running!":                                    "stopped []",
	"forge 1.0.0\nListening on http://127.0.0.1:8545":                               "foreign",
	"Usage: foundry <COMMAND>\n  state   Dump the chain's state":                    "foreign",
	"": "foreign",
}

func TestParseStatus(t *testing.T) {
	for output, want := range statusOutputs {
		got := "foreign"
		if found, ok := parseStatus(plain(output)); ok {
			got = fmt.Sprint([]string{"stopped", "starting", "running"}[found.state], " ", found.urls)
		}
		if got != want {
			t.Errorf("%q gives %s, want %s", output, got, want)
		}
	}
}

// FuzzParseStatus checks that no output leads off this machine, or to a stopped server's port.
func FuzzParseStatus(f *testing.F) {
	for output := range statusOutputs {
		f.Add(output)
	}
	f.Fuzz(func(t *testing.T, output string) {
		found, _ := parseStatus(plain(output))
		for _, u := range found.urls {
			if !httpapi.IsLoopback(u) || found.state != running {
				t.Errorf("got %v", found)
			}
		}
	})
}

// stranger is another program on a port. It fails the test if it is sent more than a status probe.
func stranger(t *testing.T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/status") {
			t.Errorf("another program was sent %s %s", r.Method, r.URL)
		}
		testkit.Body(200, `{"status":"ok"}`)(w, r)
	}
}

func TestOpenStartsAStoppedServer(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		s := newStandIn(t, r, providertest.Say("Hello.")).onPath()
		s.stop()
		stale := testkit.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the stale port was used") }))
		s.with(func() { s.url = stale })
		if _, err := Connect(t.Context(), &Options{NoStart: true}); !errors.Is(err, ErrNotRunning) {
			t.Errorf("with NoStart: %v", err)
		}
		m := testkit.Must(Open(t.Context(), "\uFEFF Qwen3.5-4B\r\n", nil))
		if starts := s.count("foundry server start") + s.count("foundry service start"); m.ID() != cpuID || starts != 1 || answer(t, m, false, question()) != "Hello." {
			t.Errorf("opened %s after %d starts", m.ID(), starts)
		}
	})
}

func TestInitializingIsWaitedFor(t *testing.T) {
	s := newStandIn(t, cli014).onPath()
	s.with(func() { s.initializing = 3 })
	if _, err := Connect(t.Context(), nil); err != nil || s.count("foundry server start") != 0 {
		t.Errorf("%v, after %v", err, s.log)
	}
	s.with(func() { s.initializing = 1000 })
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if _, err := Connect(ctx, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestCLIQuirks(t *testing.T) {
	other := testkit.Serve(t, stranger(t))
	for name, c := range map[string]struct {
		release release
		replies map[string]cliReply
		want    string
	}{
		"no JSON": {cli010, map[string]cliReply{
			"server status --output json": {Output: "Unrecognized option", Code: 2},
			"server status":               {Output: "State Ready\nWeb URLs URL"},
		}, "<nil>"},
		"start fails": {cli010, map[string]cliReply{
			"server status --output json": {Output: `{"running":false}`},
			"server start":                {Output: "error: the port is taken", Code: 1},
		}, "the port is taken"},
		"unresponsive": {cli014, map[string]cliReply{
			"server status --output json": {Output: `{"error":{"code":"INTERNAL_ERROR","message":"No answer.","hint":"Restart it."}}`, Code: 4},
		}, "No answer. Restart it."},
		"another program has the port": {cli014, map[string]cliReply{
			"server status --output json": {Output: `{"running":true,"webUrls":["` + other + `"]}`},
		}, "another program"},
		"port 0": {cli08, map[string]cliReply{
			"service status":  {Output: "Model management service is running on http://127.0.0.1:0/openai/status"},
			"service restart": {Output: "restart was tried", Code: 1},
		}, "restart was tried"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStandIn(t, c.release)
			s.cliOverride = func(command string) *cliReply {
				if reply, ok := c.replies[command]; ok {
					reply.Output = strings.Replace(reply.Output, "URLs URL", "URLs "+s.url, 1)
					return &reply
				}
				return nil
			}
			s.onPath()
			_, err := Open(t.Context(), alias, nil)
			testkit.Contains(t, fmt.Sprint(err), c.want)
		})
	}
}

func TestNoCLIOrEthereums(t *testing.T) {
	ethereum := installCLI(t, func(command string) cliReply {
		if !strings.Contains(command, "status") {
			t.Errorf("another program was told to %s", command)
		}
		return cliReply{Output: "Blazing fast toolkit for Ethereum"}
	})
	for path, want := range map[string]string{t.TempDir(): "no foundry command", ethereum: "Ethereum"} {
		t.Setenv("PATH", path)
		if _, err := Open(t.Context(), alias, nil); !errors.Is(err, ErrNotInstalled) {
			t.Errorf("got %v", err)
		} else {
			testkit.Contains(t, err.Error(), want, "winget install")
		}
	}
	t.Setenv("PATH", ethereum+string(os.PathListSeparator)+installCLI(t, newStandIn(t, cli014).cli))
	if _, err := Open(t.Context(), alias, nil); err != nil {
		t.Errorf("with Microsoft's later in PATH: %v", err)
	}
}

func TestExplicitURL(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		s := newStandIn(t, r).onPath()
		proxy := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if rest, ok := strings.CutPrefix(req.RequestURI, "/behind"); ok {
				req.RequestURI = rest
				s.ServeHTTP(w, req)
			}
		}))
		urls := []string{s.url, " " + s.url + "/v1/\r\n", s.url + "/openai/status", proxy + "/behind/v1/chat/completions"}
		if r == sdk22 || r == cli014 {
			urls = append(urls, s.url+"/catalogs/local/v1")
		}
		for _, url := range urls {
			if m, err := Open(t.Context(), alias, &Options{URL: url}); err != nil || m.ID() != cpuID || s.count("foundry") > 0 {
				t.Fatalf("%q: %v, %v, after %q", url, m, err, s.log)
			}
		}
	})
	_, err := Open(t.Context(), alias, &Options{URL: testkit.Serve(t, stranger(t))})
	testkit.Contains(t, fmt.Sprint(err), "no Foundry Local server", "provider/openai")
}

// The stand-in's CLI is a small program, and the real one takes longer to start.
func BenchmarkOpen(b *testing.B) {
	for _, variants := range []int{100, 1000} {
		b.Run(fmt.Sprint("variants=", variants), func(b *testing.B) {
			s := newStandIn(b, releases[len(releases)-1]).onPath()
			for i := range variants {
				s.catalog = append(s.catalog, entry{fmt.Sprintf("model-%d-generic-cpu:1", i), fmt.Sprint("model-", i), "Cpu", "CPUExecutionProvider"})
			}
			for b.Loop() {
				testkit.Must(Open(b.Context(), alias, nil))
			}
		})
	}
}
