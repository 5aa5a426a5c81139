package tasks

import (
	"context"
	"encoding/json"
	"flag"
	"log"
	"os"
)

// Setup is what a client does one task with.
type Setup struct {
	BaseURL, Model string
	Foundry        bool // the server is Foundry Local
	Task           Task
	Kit            Kit
}

// Outcome is how one task went.
type Outcome struct {
	Failure string // empty if the task was finished
	Invalid int    // calls that reached a tool with arguments outside its schema
}

// Main is the whole of a client's main function: it does one task, and prints its Outcome as JSON.
func Main(solve func(context.Context, Setup) (answer string, err error)) {
	var s Setup
	flag.StringVar(&s.BaseURL, "url", "", "the server's base URL")
	flag.StringVar(&s.Model, "model", "", "the model's name")
	flag.BoolVar(&s.Foundry, "foundry", false, "the server is Foundry Local")
	number := flag.Int("task", 0, "the task's index")
	flag.Parse()
	s.Task = All()[*number]
	if err := json.NewEncoder(os.Stdout).Encode(s.run(solve)); err != nil {
		log.Fatal(err)
	}
}

func (s Setup) run(solve func(context.Context, Setup) (string, error)) Outcome {
	w := &world{offered: s.Task.tools}
	s.Kit = w.kit()
	answer, err := solve(context.Background(), s)
	if err == nil {
		err = s.Task.judge(answer, w.changes)
	}
	if err != nil {
		return Outcome{err.Error(), w.invalid}
	}
	return Outcome{Invalid: w.invalid}
}
