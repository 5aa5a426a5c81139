// Package workload holds what every client shares: the work, the tools and the measuring.
package workload

import (
	"strings"
	"time"
)

// What every client sends, and the pieces of what it must get back.
const (
	Model  = "bench"
	APIKey = "unused"
	System = "You are a careful assistant. Use the tools to look things up, then answer briefly."
	Prompt = "What is the weather in Oslo for the next three days?"
	Delta  = " word"
	// MaxSteps lifts each library's own limit above the longest workload.
	MaxSteps = 100
)

// Workload is one scripted conversation and the way it is repeated.
type Workload struct {
	Name, Title string
	Tools       int           // how many are declared
	Calls       int           // steps that call a tool, before the answer
	ResultBytes int           // of each call
	Chunks      int           // of a streamed answer; zero if it is not streamed
	Pace        time.Duration // the server's pause between chunks
	Delay       time.Duration // the server's pause before a reply
	Parallel    int           // runs at once; zero for one after another
}

// All lists the workloads in the order of the report.
var All = []Workload{
	{Name: "call", Title: "One call and an answer, 10 tools", Tools: 10, Calls: 1, ResultBytes: 100},
	{Name: "steps", Title: "50 steps, 20 tools, 2 KB results", Tools: 20, Calls: 50, ResultBytes: 2048},
	{Name: "burst", Title: "A stream of 2,000 chunks in a burst", Tools: 10, Chunks: 2000},
	{Name: "paced", Title: "A stream of 2,000 chunks, 200 µs apart", Tools: 10, Chunks: 2000, Pace: 200 * time.Microsecond},
	{Name: "parallel", Title: "1,000 runs at once, 50 ms a request", Tools: 10, Calls: 1, ResultBytes: 100, Delay: 50 * time.Millisecond, Parallel: 1000},
}

// Answer is the text that a run must end with.
func (w Workload) Answer() string {
	if w.Chunks > 0 {
		return strings.Repeat(Delta, w.Chunks)
	}
	return "It will be mild in Oslo, with some rain on the third day."
}
