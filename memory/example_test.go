package memory_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

func ExampleOpen() {
	folder, _ := os.MkdirTemp("", "example")
	defer func() { _ = os.RemoveAll(folder) }()

	for _, question := range []string{"My name is Zoë.", "What is my name?"} { // each could be a process of its own
		transcript, err := memory.Open(filepath.Join(folder, "chat.jsonl"))
		if err != nil {
			fmt.Println(err)
			return
		}
		agent := &harness.Agent{Provider: providertest.NewScript(providertest.Say("Zoë."))}
		_, err = agent.Run(context.Background(), transcript, provider.User(question))
		fmt.Println(len(transcript.Messages()), errors.Join(err, transcript.Close()))
	}
	// Output:
	// 2 <nil>
	// 4 <nil>
}

func Example() {
	agent := &harness.Agent{Provider: providertest.NewScript(providertest.Say("Brussels."), providertest.Say("Paris."))}
	transcript := memory.New()
	for _, question := range []string{"Capital of Belgium?", "And of France?"} {
		if _, err := agent.Run(context.Background(), transcript, provider.User(question)); err != nil {
			panic(err)
		}
	}
	for _, record := range transcript.Records() {
		fmt.Println(record.Kind, record.Message.Text)
	}
	// Output:
	// input Capital of Belgium?
	// reply Brussels.
	// input And of France?
	// reply Paris.
}
