package main

import (
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/reins/reins/internal/bench/workload"
)

// profile writes a CPU profile of each client on each workload. It prints no tables, since profiling costs CPU.
func profile(s *server, binaries []binary, workloads []workload.Workload, least time.Duration, dir string) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	for _, b := range binaries {
		for _, w := range workloads {
			path := filepath.Join(dir, b.name+"-"+w.Name+".pprof")
			result, err := b.sample(s, w, least, path)
			if err != nil {
				return err
			}
			log.Printf("%s: %d runs", path, result.Runs)
		}
	}
	return nil
}
