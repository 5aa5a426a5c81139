// Package top is the tool of the nano MCP: the processes that use the most CPU.
package top

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
	"github.com/shirou/gopsutil/v4/process"

	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// How the tool is shown to a model.
const (
	Name        = "get_top_processes"
	Description = "Gets the five processes that use the most CPU now, in percent of the whole machine. " +
		"The figures change, so call it again for each question."
)

// Process is one line of the result.
type Process struct {
	Name       string  `json:"ProcessName"`
	CPUPercent float64 `json:"CpuPercent"`
	ID         int32   `json:"Id"`
}

// A percentage is CPU time between two samples, which are this far apart.
const (
	shortest = 200 * time.Millisecond
	longest  = 5 * time.Second
)

// Tool takes a first sample, so that a call soon after need not wait for one.
func Tool(ctx context.Context) tools.Tool {
	m := new(meter)
	m.last, _ = sampleNow(ctx) // a call tries again, and reports the error
	return tools.Func(Name, Description, risk.Low, m.top)
}

type meter struct {
	mu   sync.Mutex
	last sample
}

type sample struct {
	at      time.Time
	seconds map[int32]float64 // of CPU, by process
}

func sampleNow(ctx context.Context) (sample, error) {
	ids, err := process.PidsWithContext(ctx)
	if err != nil {
		return sample{}, err
	}
	s := sample{time.Now(), map[int32]float64{}}
	for _, id := range ids {
		// A process may have ended, or be closed to us. Windows counts idle time as process 0.
		if times, err := (&process.Process{Pid: id}).TimesWithContext(ctx); err == nil && id != 0 {
			s.seconds[id] = times.User + times.System
		}
	}
	return s, nil
}

func (m *meter) top(ctx context.Context, _ struct{}) (_ []Process, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.last.at) > longest {
		if m.last, err = sampleNow(ctx); err != nil {
			return nil, err
		}
	}
	time.Sleep(shortest - time.Since(m.last.at))
	now, err := sampleNow(ctx)
	if err != nil {
		return nil, err
	}
	cores, _ := cpu.CountsWithContext(ctx, true)
	available := now.at.Sub(m.last.at).Seconds() * float64(max(cores, runtime.NumCPU()))
	var all []Process
	for id, seconds := range now.seconds {
		share := min(max(seconds-m.last.seconds[id], 0)/available, 1)
		all = append(all, Process{ID: id, CPUPercent: math.Round(share*1000) / 10})
	}
	slices.SortFunc(all, func(a, b Process) int {
		return cmp.Or(cmp.Compare(b.CPUPercent, a.CPUPercent), cmp.Compare(now.seconds[b.ID], now.seconds[a.ID]))
	})
	all = all[:min(5, len(all))]
	for i := range all {
		all[i].Name, _ = (&process.Process{Pid: all[i].ID}).NameWithContext(ctx)
	}
	return all, nil
}
