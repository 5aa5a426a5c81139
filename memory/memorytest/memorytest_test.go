package memorytest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/reins/reins/memory"
	"github.com/reins/reins/memory/memorytest"
)

func TestStore(t *testing.T) { memorytest.TestStore(t, new(memorytest.Store)) }

func ExampleStore() {
	ctx, store := context.Background(), new(memorytest.Store)
	here, _ := memory.Load(ctx, store, "ticket-7")
	there, _ := memory.Load(ctx, store, "ticket-7") // as another replica would

	lease, _ := here.Acquire(ctx) // as a run does
	defer lease.Release()
	_, err := there.Acquire(ctx)
	fmt.Println(err)
	// Output: memory: another run is using the transcript
}
