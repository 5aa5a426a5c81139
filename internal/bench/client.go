package main

import (
	"context"
	"debug/buildinfo"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/bench/workload"
)

// client is a main package under clients/.
type client struct {
	name    string
	peer    bool     // another library with a loop of its own
	modules []string // whose versions the report names
}

const sdk = "github.com/openai/openai-go/v3"

var allClients = []client{
	{name: "reins", modules: []string{sdk}},
	{name: "fantasy", peer: true, modules: []string{"charm.land/fantasy", sdk}},
	{name: "eino", peer: true, modules: []string{"github.com/cloudwego/eino", "github.com/cloudwego/eino-ext/components/model/openai"}},
	{name: "langchaingo", peer: true, modules: []string{"github.com/tmc/langchaingo"}},
	{name: "openai-go", modules: []string{sdk}},
	{name: "dependencies", modules: []string{sdk}},
	{name: "floor"},
}

// binary is a client that has been built.
type binary struct {
	client
	path     string
	size     int64
	versions string
	building time.Duration // CPU
}

// build starts from an empty build cache if cold is set.
func (c client) build(dir string, cold bool) (binary, error) {
	b := binary{client: c, path: filepath.Join(dir, c.name)}
	// In the client's folder, since it may be a module of its own.
	cmd := exec.Command("go", "build", "-C", filepath.Join("clients", c.name), "-o", b.path)
	if cold {
		cmd.Env = append(os.Environ(), "GOCACHE="+b.path+".cache")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return b, fmt.Errorf("building %s: %w\n%s", c.name, err, out)
	}
	b.building = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	file, err := os.Stat(b.path)
	if err != nil {
		return b, err
	}
	info, err := buildinfo.ReadFile(b.path)
	if err != nil {
		return b, err
	}
	var versions []string
	for _, dep := range info.Deps {
		if slices.Contains(c.modules, dep.Path) {
			versions = append(versions, dep.Path+" "+dep.Version)
		}
	}
	b.size, b.versions = file.Size(), strings.Join(versions, ", ")
	return b, nil
}

// sample adds what the server saw to what the client measured.
type sample struct {
	workload.Sample
	sent float64 // bytes of request bodies per run
}

// sample runs one workload in a fresh process. Samples on one server must not overlap.
func (b binary) sample(s *server, w workload.Workload, least time.Duration, profile string) (result sample, err error) {
	address, err := url.Parse(s.URL)
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), least+time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, b.path, "-port", address.Port(), "-workload", w.Name, "-time", least.String(), "-cpuprofile", profile)
	cmd.Env, cmd.Stderr = []string{}, os.Stderr // no keys, proxies or GC settings
	out, err := cmd.Output()
	requests, received := s.requests.Swap(0), s.received.Swap(0)
	if err == nil {
		err = json.Unmarshal(out, &result.Sample)
	}
	runs := result.Runs + result.WarmUps
	if want := int64(runs * (w.Calls + 1)); err == nil && requests != want {
		err = fmt.Errorf("%d requests, want %d", requests, want)
	}
	if err != nil {
		return result, fmt.Errorf("%s on %s: %w", b.name, w.Name, err)
	}
	result.sent = float64(received) / float64(runs)
	return result, nil
}
