package postgres_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/reins/reins/memory"
	"github.com/reins/reins/memory/postgres"
)

func Example() {
	ctx := context.Background()
	store, err := postgres.Open(ctx, os.Getenv("DATABASE_URL"), nil) // once for the process
	if err != nil {
		log.Fatal(err)
	}
	transcript, err := memory.Load(ctx, store, "ticket-7") // for each request, on any replica
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(transcript.Pending(ctx))
}
