package harness_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

type machine struct {
	Name string `json:"name"`
}

// The call is of medium risk, so by default the run waits for a person.
func Example() {
	ctx := context.Background()
	registry, err := tools.NewRegistry(tools.Func("start", "Starts a machine.", risk.Medium,
		func(_ context.Context, m machine) (string, error) { return m.Name + " is up", nil }))
	if err != nil {
		panic(err)
	}
	model := providertest.NewScript(providertest.Call("start", `{"name":"web-1"}`), providertest.Say("I started web-1."))
	agent := &harness.Agent{Provider: model, Tools: registry}

	transcript := memory.New()
	result, err := agent.Run(ctx, transcript, provider.User("Start web-1."))
	for errors.Is(err, harness.ErrNeedsApproval) {
		for _, p := range result.Pending {
			fmt.Println("approving", p.Call.Name, p.Call.Arguments)
			if err := transcript.Decide(ctx, p.Call.ID, memory.Decision{Allow: true, By: "operator"}); err != nil {
				panic(err)
			}
		}
		result, err = agent.Run(ctx, transcript)
	}
	fmt.Println(result.Text, err)
	// Output:
	// approving start {"name":"web-1"}
	// I started web-1. <nil>
}

func ExampleAgent_Stream() {
	agent := &harness.Agent{Provider: providertest.NewScript(providertest.Say("It is Brussels."))}
	for event, err := range agent.Stream(context.Background(), memory.New(), provider.User("Capital of Belgium?")) {
		if err != nil {
			panic(err)
		}
		switch event := event.(type) {
		case harness.TextDelta:
			fmt.Print(event.Text)
		case harness.Done:
			fmt.Printf(" (%d step)\n", event.Result.Steps)
		}
	}
	// Output: It is Brussels. (1 step)
}

func ExampleAsk() {
	type triage struct {
		Severity string `json:"severity" jsonschema:"enum=minor,enum=major"`
	}
	// The first answer does not fit, so the model is told why and answers again.
	agent := &harness.Agent{Provider: providertest.NewScript(
		providertest.Say(`{"severity":"awful"}`), providertest.Say(`{"severity":"major"}`))}

	answer, result, err := harness.Ask[triage](context.Background(), agent, memory.New(), provider.User("The site is down."))
	fmt.Println(answer.Severity, result.Steps, err)
	// Output: major 2 <nil>
}
