package main

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/reins/reins/internal/bench/workload"
)

// series is one figure in ascending order.
type series []float64

func seriesOf(samples []sample, figure func(sample) float64) (values series) {
	for _, s := range samples {
		values = append(values, figure(s))
	}
	slices.Sort(values)
	return values
}

func (s series) median() float64 { return (s[(len(s)-1)/2] + s[len(s)/2]) / 2 }

func cpuMicros(s sample) float64 { return s.CPU.Seconds() * 1e6 }

func (r results) print(binaries []binary, workloads []workload.Workload, rounds int) {
	fmt.Printf("%s, %s/%s, %d cores. Medians of %d rounds.\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), rounds)
	r.printRatios(binaries, workloads)
	for _, w := range workloads {
		r.printWorkload(binaries, w)
	}
	r.printBinaries(binaries, workloads[0])
}

func (r results) printRatios(binaries []binary, workloads []workload.Workload) {
	peers := slices.DeleteFunc(slices.Clone(binaries), func(b binary) bool { return !b.peer })
	if len(peers) == 0 || r[cell{workloads[0].Name, "reins"}] == nil {
		return
	}
	fmt.Print("\n### CPU per run, against the cheapest peer with its own loop\n\n",
		"| workload | reins µs | peer | peer µs | peer ÷ reins | by round |\n|---|--:|---|--:|--:|--:|\n")
	for _, w := range workloads {
		cpu := func(name string) float64 { return seriesOf(r[cell{w.Name, name}], cpuMicros).median() }
		best := peers[0].name
		for _, peer := range peers {
			if cpu(peer.name) < cpu(best) {
				best = peer.name
			}
		}
		var ratios []float64
		for round, ours := range r[cell{w.Name, "reins"}] {
			ratios = append(ratios, cpuMicros(r[cell{w.Name, best}][round])/cpuMicros(ours))
		}
		fmt.Printf("| %s | %.0f | %s | %.0f | %.1f× | %.1f–%.1f |\n",
			w.Name, cpu("reins"), best, cpu(best), cpu(best)/cpu("reins"), slices.Min(ratios), slices.Max(ratios))
	}
}

func (r results) printWorkload(binaries []binary, w workload.Workload) {
	fmt.Printf("\n### %s (%s)\n\n", w.Title, w.Name)
	fmt.Print("| client | CPU µs/run | min–max | allocs/run | KiB allocated/run | KiB sent/run | peak RSS MiB |\n|---|--:|--:|--:|--:|--:|--:|\n")
	for _, b := range binaries {
		samples := r[cell{w.Name, b.name}]
		cpu := seriesOf(samples, cpuMicros)
		fmt.Printf("| %s | %.0f | %.0f–%.0f | %.0f | %.0f | %.1f | %.0f |\n", b.name, cpu.median(), cpu[0], cpu[len(cpu)-1],
			seriesOf(samples, func(s sample) float64 { return s.Allocs }).median(),
			seriesOf(samples, func(s sample) float64 { return s.Bytes / 1024 }).median(),
			seriesOf(samples, func(s sample) float64 { return s.sent / 1024 }).median(),
			seriesOf(samples, func(s sample) float64 { return float64(s.PeakRSS) / 1024 }).median())
	}
}

func (r results) printBinaries(binaries []binary, w workload.Workload) {
	fmt.Printf("\n### Binaries\n\n| client | MiB | build CPU s | start-up CPU ms, %d tools | versions |\n|---|--:|--:|--:|---|\n", w.Tools)
	for _, b := range binaries {
		startUp := seriesOf(r[cell{w.Name, b.name}], func(s sample) float64 { return s.StartUp.Seconds() * 1e3 })
		fmt.Printf("| %s | %.1f | %.0f | %.1f | %s |\n", b.name, float64(b.size)/(1<<20), b.building.Seconds(), startUp.median(), b.versions)
	}
}
