// Package nanomcp holds the three programs of the nano MCP, and one that does their job alone.
package nanomcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/examples/nanomcp/internal/threadfile"
	"github.com/reins/reins/examples/nanomcp/internal/top"
	"github.com/reins/reins/internal/azuretest"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

// model calls the tools that the question names, and answers with their results.
type model struct {
	delay time.Duration
	calls atomic.Int32
}

func (m *model) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	time.Sleep(m.delay)
	reply := providertest.Say("")
	for _, message := range slices.Backward(req.Messages) {
		if message.Role != provider.RoleTool {
			break
		}
		reply.Text += "[" + message.Text + "]"
	}
	for name := range strings.FieldsSeq(req.Messages[len(req.Messages)-1].Text) {
		if reply.Text == "" && len(req.Tools) == 1 {
			reply.Calls = append(reply.Calls, provider.ToolCall{ID: fmt.Sprint("call_", m.calls.Add(1)), Name: name, Arguments: "{}"})
		}
	}
	return providertest.NewScript(reply).Generate(ctx, req)
}

type desk struct {
	testing.TB
	*azuretest.Resource
	bin, folder string
	env         []string
}

func build(t testing.TB) string {
	bin := t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "./...").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return bin
}

func newDesk(t testing.TB, bin string, delay time.Duration) *desk {
	d := &desk{TB: t, Resource: azuretest.New(t, &model{delay: delay}), bin: bin, folder: t.TempDir()}
	d.env = append(d.Env(), "SYSTEMROOT="+os.Getenv("SYSTEMROOT"))
	return d
}

func (d *desk) command(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(d.Context(), filepath.Join(d.bin, name), args...)
	cmd.Dir, cmd.Env = d.folder, d.env
	return cmd
}

// start runs a program until the test ends, and returns its first line.
func (d *desk) start(name string, args ...string) string {
	cmd := d.command(name, args...)
	stderr := testkit.Must(cmd.StderrPipe())
	if err := cmd.Start(); err != nil {
		d.Fatal(err)
	}
	d.Cleanup(func() { _ = cmd.Wait() })
	return strings.TrimSpace(testkit.Must(bufio.NewReader(stderr).ReadString('\n')))
}

func (d *desk) bridgeTo(url string) {
	d.env = append(d.env, "PODE_TOOLS_BASE="+url+"/")
	d.start("bridge")
}

func (d *desk) serve() string {
	return strings.TrimPrefix(d.start("server", "-addr", "127.0.0.1:0"), "Serving ")
}

func (d *desk) answer(name string, args ...string) string {
	d.Helper()
	var stderr bytes.Buffer
	cmd := d.command(name, args...)
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		d.Fatalf("%v: %s", err, &stderr)
	}
	return string(output)
}

func (d *desk) fails(want, name string, args ...string) {
	d.Helper()
	if output, err := d.command(name, args...).CombinedOutput(); err == nil || !strings.Contains(string(output), want) {
		d.Errorf("got %v: %s", err, output)
	}
}

// counting is a tool server like the article's, with no listing.
func counting(t testing.TB) string {
	var runs atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("GET /tools/{name}", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "run ", runs.Add(1)) })
	return testkit.Serve(t, mux)
}

func TestNanoMCP(t *testing.T) {
	bin := build(t)
	for name, test := range map[string]func(*desk){
		"real processes": func(d *desk) {
			d.bridgeTo(d.serve())
			ctx, stop := context.WithCancel(d.Context())
			defer stop()
			go func() {
				for ctx.Err() == nil { //nolint:revive // it is meant to spin
				}
			}()
			for _, answer := range []string{d.answer("interact", top.Name), d.answer("oneprocess", top.Name), d.answer("oneprocess", "-provider", "azure-responses", top.Name)} {
				var got [][]top.Process
				if json.Unmarshal([]byte(answer), &got) != nil || len(got[0]) > 5 ||
					!slices.ContainsFunc(got[0], func(p top.Process) bool { return int(p.ID) == os.Getpid() && p.CPUPercent > 0 && p.CPUPercent <= 100 }) {
					d.Errorf("this busy process, %d, is not in %s", os.Getpid(), answer)
				}
			}
		},
		"parallel and unknown calls": func(d *desk) {
			d.bridgeTo(counting(d))
			testkit.Contains(d, d.answer("interact", top.Name, "../other", top.Name), "run 1", "run 2", "unknown tool")
		},
		"failed submissions": func(d *desk) {
			d.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if strings.HasSuffix(r.URL.Path, "outputs") && d.Count("outputs") <= 4 {
					w.Header().Set("Retry-After-Ms", "1")
					azuretest.Fail(w, http.StatusInternalServerError, "", "Not now.")
					return
				}
				next.ServeHTTP(w, r)
			})
			d.bridgeTo(counting(d))
			testkit.Contains(d, d.answer("interact", top.Name), "[run 1]")
		},
		"tool server down": func(d *desk) {
			d.bridgeTo(testkit.Serve(d, testkit.Body(http.StatusServiceUnavailable, "")))
			testkit.Contains(d, d.answer("interact", top.Name), "unavailable")
		},
		"thread files": func(d *desk) {
			file := filepath.Join(d.folder, threadfile.Name)
			save := func(content string) { _ = testkit.Must(0, os.WriteFile(file, []byte(content), 0o600)) }
			save("\uFEFF\r\n")
			d.bridgeTo(counting(d))
			d.answer("interact", top.Name)
			id := string(testkit.Must(os.ReadFile(file)))
			for _, saved := range []string{"\uFEFF" + id + " \r\n", "\xff\xfe" + strings.Join(strings.Split(id+"\r\n", ""), "\x00") + "\x00"} {
				save(saved)
				d.answer("interact", top.Name)
			}
			save("thread_gone")
			d.fails("-new", "interact", top.Name)
			if testkit.Contains(d, d.answer("interact", "-new", top.Name), "[run 4]"); d.Count("POST /openai/threads?") != 2 {
				d.Errorf("%d threads were made", d.Count("POST /openai/threads?"))
			}
		},
		"no bridge": func(d *desk) {
			if d.fails("bridge running?", "interact", "-timeout", "2s", top.Name); !slices.Equal(d.Statuses(), []string{"cancelled"}) {
				d.Errorf("the runs are %v", d.Statuses())
			}
		},
		"retired": func(d *desk) {
			_ = testkit.Must(0, os.WriteFile(filepath.Join(d.folder, threadfile.Name), []byte("thread_1"), 0o600))
			d.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
				azuretest.Fail(w, http.StatusGone, "assistants_api_deprecated", "Gone.")
			})
			d.fails("Responses", "interact", "Hello.")
			d.fails("Responses", "bridge")
		},
		"open address": func(d *desk) { d.fails("Token", "server", "-addr", "0.0.0.0:0") },
	} {
		t.Run(name, func(t *testing.T) { test(newDesk(t, bin, 0)) })
	}
}

// BenchmarkAnswer times a question from the program's start to its exit, with half a second of model time.
func BenchmarkAnswer(b *testing.B) {
	bin := build(b)
	for _, args := range [][]string{
		{"interact", top.Name}, {"interact", top.Name, top.Name},
		{"oneprocess", "-provider=azure-assistants", top.Name}, {"oneprocess", "-provider=azure-responses", top.Name},
	} {
		b.Run(strings.Join(args, " "), func(b *testing.B) {
			d := newDesk(b, bin, 250*time.Millisecond)
			if args[0] == "interact" {
				d.bridgeTo(d.serve())
			}
			var times []float64
			for b.Loop() {
				time.Sleep(time.Duration(len(times)*37%300) * time.Millisecond) // to meet the bridge at every point of its cycle
				began := time.Now()
				testkit.Contains(b, d.answer(args[0], args[1:]...), "CpuPercent")
				times = append(times, time.Since(began).Seconds())
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2], "median-s")
			b.ReportMetric(times[len(times)-1], "worst-s")
			before := d.Count()
			time.Sleep(3 * time.Second)
			b.ReportMetric(float64(d.Count()-before)/3, "idle-requests/s")
		})
	}
}
