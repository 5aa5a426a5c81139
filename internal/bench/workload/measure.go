package workload

import (
	"errors"
	"os"
	"runtime"
	"runtime/pprof"
	"time"
)

// Sample is what one process measured of itself.
type Sample struct {
	Runs, WarmUps int
	CPU           time.Duration // per run, user and system, so with GC and scheduler
	Allocs, Bytes float64       // per run
	StartUp       time.Duration // CPU until the agent was built
	PeakRSS       int           // in KiB
}

func (w Workload) measure(agent Agent, least time.Duration, profile string) (s Sample, err error) {
	s.StartUp = cpuTime()
	want := w.Answer()
	// A workload that waits on the server is one cold batch, with its connections' set-up.
	if w.Pace > 0 || w.Delay > 0 {
		least = 0
	} else if s.WarmUps, err = w.batch(agent, want); err != nil {
		return s, err
	}
	if profile != "" {
		file, createErr := os.Create(profile)
		if createErr != nil {
			return s, createErr
		}
		defer func() {
			pprof.StopCPUProfile()
			err = errors.Join(err, file.Close())
		}()
		if err := pprof.StartCPUProfile(file); err != nil {
			return s, err
		}
	}

	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	cpu := cpuTime()
	for start := time.Now(); s.Runs == 0 || time.Since(start) < least; {
		n, err := w.batch(agent, want)
		if err != nil {
			return s, err
		}
		s.Runs += n
	}
	s.CPU = (cpuTime() - cpu) / time.Duration(s.Runs)
	runtime.ReadMemStats(&after)
	s.Allocs = float64(after.Mallocs-before.Mallocs) / float64(s.Runs)
	s.Bytes = float64(after.TotalAlloc-before.TotalAlloc) / float64(s.Runs)
	s.PeakRSS, err = peakRSS()
	return s, err
}
