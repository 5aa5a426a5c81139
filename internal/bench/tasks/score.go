package main

import (
	"fmt"
	"io"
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

func report(out io.Writer, scores []score) {
	columns := slices.Concat([]string{tuned, heldOut}, tasks.Kinds)
	table := "| client |"
	for _, column := range columns {
		table += fmt.Sprintf(" %s (%d) |", column, scores[0].tried[column])
	}
	table += " invalid calls run | requests |\n|---|" + strings.Repeat("--:|", len(columns)+2) + "\n"
	for _, s := range scores {
		table += "| " + s.client + " |"
		for _, column := range columns {
			table += fmt.Sprintf(" %d |", s.finished[column])
		}
		table += fmt.Sprintf(" %d | %d |\n", s.invalid, s.requests)
	}
	_, _ = io.WriteString(out, table)
}
