// Command bench compares what reins and other Go libraries cost on the same work, and
// prints Markdown tables. It needs Linux, and is run in this folder:
//
//	go run .
//	go run . -clients reins -workloads call,steps -time 5s -cpuprofile /tmp/profiles
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/bench/workload"
)

func main() {
	log.SetFlags(log.Ltime)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	clients := choice("clients", allClients, func(c client) string { return c.name })
	workloads := choice("workloads", workload.All, func(w workload.Workload) string { return w.Name })
	rounds := flag.Int("rounds", 7, "samples of each client on each workload")
	least := flag.Duration("time", 400*time.Millisecond, "the least length of a sample; paced and parallel run once")
	profiles := flag.String("cpuprofile", "", "write CPU profiles to this `folder`, and print no tables")
	cold := flag.Bool("cold", false, "build each client from an empty build cache, which takes minutes")
	flag.Parse()
	if *rounds < 1 {
		return errors.New("-rounds must be at least 1")
	}

	dir, err := os.MkdirTemp("", "reins-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binaries := make([]binary, len(*clients))
	for i, c := range *clients {
		log.Print("building ", c.name)
		if binaries[i], err = c.build(dir, *cold); err != nil {
			return err
		}
	}

	s := newServer()
	defer s.Close()
	if *profiles != "" {
		return profile(s, binaries, *workloads, *least, *profiles)
	}
	all, err := measure(s, binaries, *workloads, *rounds, *least)
	if err != nil {
		return err
	}
	all.print(binaries, *workloads, *rounds)
	return nil
}

// choice defines a flag that picks from all by name. The default is all.
func choice[T any](flagName string, all []T, nameOf func(T) string) *[]T {
	var names []string
	for _, item := range all {
		names = append(names, nameOf(item))
	}
	chosen := all
	flag.Func(flagName, "a `list` out of "+strings.Join(names, ",")+" (default all)", func(list string) error {
		wanted := strings.Split(list, ",")
		for _, name := range wanted {
			if !slices.Contains(names, name) {
				return fmt.Errorf("unknown name %q", name)
			}
		}
		chosen = slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !slices.Contains(wanted, nameOf(item)) })
		return nil
	})
	return &chosen
}
