package memorytest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/memory/memorytest"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

func TestStore(t *testing.T) { memorytest.TestStore(t, new(memorytest.Store)) }

func ExampleStore() {
	ctx, store := context.Background(), new(memorytest.Store)
	here, _ := memory.Load(ctx, store, "ticket-7")
	agent := &harness.Agent{Provider: providertest.NewScript(providertest.Say("Hello."))}
	_, _ = agent.Run(ctx, here, provider.User("Hi."))

	there, _ := memory.Load(ctx, store, "ticket-7") // as another replica would
	fmt.Println(there.Messages()[1].Text)
	// Output: Hello.
}
