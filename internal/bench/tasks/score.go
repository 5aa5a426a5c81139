package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/bench/workload/tasks"
)

const (
	tuned   = "tuned on"
	heldOut = "held out"
)

// score is one client's row of the table.
type score struct {
	client          string
	tried, finished map[string]int // by column
	invalid         int
	requests        int
}

func newScore(client string) score {
	return score{client: client, tried: map[string]int{}, finished: map[string]int{}}
}

func (s *score) add(task tasks.Task, outcome tasks.Outcome, requests int) {
	set := tuned
	if task.HeldOut {
		set = heldOut
	}
	for _, column := range []string{set, task.Kind} {
		if s.tried[column]++; outcome.Failure == "" {
			s.finished[column]++
		}
	}
	s.invalid += outcome.Invalid
	s.requests += requests
}

func report(scores []score) {
	columns := slices.Concat([]string{tuned, heldOut}, tasks.Kinds)
	fmt.Print("| client |")
	for _, column := range columns {
		fmt.Printf(" %s (%d) |", column, scores[0].tried[column])
	}
	fmt.Println(" invalid calls run | requests |\n|---|" + strings.Repeat("--:|", len(columns)+2))
	for _, s := range scores {
		fmt.Printf("| %s |", s.client)
		for _, column := range columns {
			fmt.Printf(" %d |", s.finished[column])
		}
		fmt.Printf(" %d | %d |\n", s.invalid, s.requests)
	}
}
