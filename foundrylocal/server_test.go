package foundrylocal

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reins/reins/internal/testkit"
)

func TestLifecycle(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		newStandIn(t, r).onPath()
		ctx := t.Context()
		server := testkit.Must(Connect(ctx, nil))
		if v := testkit.Must(server.Load(ctx, alias)); v.ID != cpuID || !v.Loaded {
			t.Errorf("loaded %+v", v)
		}
		names := map[release]string{cli08: "service", cli010: "core 1", sdk20: "core 2.0", sdk22: "core 2", cli014: "core 2"}
		if status := testkit.Must(server.Status(ctx)); status.Generation != names[r] || !slices.Equal(status.Loaded, []string{cpuID}) {
			t.Errorf("the status is %+v", status)
		}
		if all := testkit.Must(server.List(ctx)); len(all) != 4 || all[0].Device != GPU || all[0].Downloaded || !all[2].Loaded || all[3].Alias != "phi-4-mini" {
			t.Errorf("the list is %+v", all)
		}
		if err := server.Unload(ctx, alias); err != nil {
			t.Fatal(err)
		}
		if v := testkit.Must(server.Info(ctx, alias)); v.Loaded || !v.Downloaded || v.SizeMB != 2800 || (v.ContextWindow == 131072) == (r == cli08) {
			t.Errorf("the info is %+v", v)
		}
	})
}

func TestDownload(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		s := newStandIn(t, r).onPath()
		_, err := Open(t.Context(), alias, &Options{Device: "gpu"})
		if !errors.Is(err, ErrNotDownloaded) || s.count("downloaded") > 0 {
			t.Fatalf("without consent: %v", err)
		}
		testkit.Contains(t, err.Error(), cudaID, "2800 MB")

		var progress []float64
		opts := &Options{Device: GPU, Download: true, Progress: func(_ string, percent float64) { progress = append(progress, percent) }}
		for range 2 {
			if m := testkit.Must(Open(t.Context(), alias, opts)); m.ID() != cudaID || s.count("downloaded") != 1 || !slices.Equal(progress, []float64{0, 12.5, 80, 100}) {
				t.Errorf("opened %s with the progress %v, after %q", m.ID(), progress, s.log)
			}
		}
		_, err = Open(t.Context(), "phi-4-mini", opts)
		testkit.Contains(t, fmt.Sprint(err), "The disk is full")
	})
}

func TestPick(t *testing.T) {
	all := []Variant{
		{ID: "m-generic-cpu:9", Alias: "m", Device: CPU}, {ID: "m-generic-cpu:10", Alias: "m", Device: CPU},
		{ID: "m-generic-gpu:1", Alias: "m", Device: GPU}, {ID: "m-cuda-gpu:1", Alias: "m", Device: GPU}, {ID: "m-trtrtx-gpu:1", Alias: "m", Device: GPU},
		{ID: "n-qnn-npu:1", Alias: "n", Device: NPU}, {ID: "n-gpu:1", Alias: "n", Device: GPU, Downloaded: true},
		{ID: "n-cpu:1", Alias: "n", Device: CPU, Downloaded: true, Loaded: true},
	}
	for _, c := range []struct {
		name   string
		device Device
		want   string
	}{
		{"m", "", "m-trtrtx-gpu:1"}, {"M", CPU, "m-generic-cpu:10"}, {"m", NPU, "m-trtrtx-gpu:1"},
		{"m-generic-cpu", GPU, "m-generic-cpu:10"}, {"M-Generic-CPU:9", "", "m-generic-cpu:9"}, {"m-generic-cpu:8", "", ""},
		{"n", "", "n-cpu:1"}, {"n", NPU, "n-qnn-npu:1"},
	} {
		if got, _ := pick(all, c.name, c.device); got.ID != c.want {
			t.Errorf("%+v gives %s", c, got.ID)
		}
	}
}

func TestUnknownModels(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		s := newStandIn(t, r).onPath()
		for _, name := range []string{"", "--help", "../shutdown", "a b", "a?b"} {
			if _, err := Open(t.Context(), name, nil); !errors.Is(err, ErrUnknownModel) || s.count("") > 0 {
				t.Errorf("%q: %v, after %q", name, err, s.log)
			}
		}
		for _, opts := range []*Options{nil, {URL: s.url}} {
			if _, err := Open(t.Context(), "qwen9", opts); !errors.Is(err, ErrUnknownModel) {
				t.Errorf("got %v", err)
			} else {
				testkit.Contains(t, err.Error(), "3.5-4")
			}
		}

		// With no catalogue, a model that was added by hand still opens.
		s.with(func() { s.catalog, s.cached, s.loaded = nil, []string{"mine:1"}, []string{"mine:1"} })
		if m, err := Open(t.Context(), "mine", nil); err != nil || m.ID() != "mine:1" {
			t.Errorf("got %v, %v", m, err)
		}
		s.with(func() { s.cached, s.loaded = nil, nil })
		_, err := Open(t.Context(), alias, nil)
		testkit.Contains(t, fmt.Sprint(err), "catalogue is empty")
	})
}

func TestGenericGPUBuildRunsOnCUDA(t *testing.T) {
	s := newStandIn(t, cli08)
	s.cached = []string{gpuID}
	if testkit.Must(Open(t.Context(), alias, &Options{URL: s.url})); s.count("GET /openai/load/"+gpuID+"?ep=cuda") != 1 {
		t.Errorf("the requests were %q", s.log)
	}
}

func TestNamedCLIAndAModelCachedByHand(t *testing.T) {
	s := newStandIn(t, cli08)
	s.cached = []string{"mine:1"}
	t.Setenv("PATH", t.TempDir())
	m, err := Open(t.Context(), "mine", &Options{CLI: filepath.Join(installCLI(t, s.cli), "foundry")})
	if err != nil || m.ID() != "mine:1" || s.count("loaded mine:1") != 1 {
		t.Errorf("got %v, %v", m, err)
	}
}
