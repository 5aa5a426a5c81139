package main

import (
	"log"
	"math/rand/v2"
	"time"

	"github.com/reins/reins/internal/bench/workload"
)

type cell struct{ workload, client string }

// results holds one sample per round in each cell.
type results map[cell][]sample

// measure keeps a workload's clients close in time and shuffles them, so that other load favours none.
func measure(s *server, binaries []binary, workloads []workload.Workload, rounds int, least time.Duration) (results, error) {
	all := results{}
	for round := range rounds {
		log.Printf("round %d of %d", round+1, rounds)
		for _, i := range rand.Perm(len(workloads)) {
			for _, j := range rand.Perm(len(binaries)) {
				result, err := binaries[j].sample(s, workloads[i], least, "")
				if err != nil {
					return nil, err
				}
				at := cell{workloads[i].Name, binaries[j].name}
				all[at] = append(all[at], result)
			}
		}
	}
	return all, nil
}
