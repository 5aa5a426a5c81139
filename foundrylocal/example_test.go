package foundrylocal_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/reins/reins/foundrylocal"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
)

func Example() {
	ctx := context.Background()
	model, err := foundrylocal.Open(ctx, "qwen3.5-4b", nil)
	if err != nil {
		log.Fatal(err)
	}
	agent := &harness.Agent{Provider: model}
	result, err := agent.Run(ctx, memory.New(), provider.User("What is the capital of Belgium?"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Text)
}

func ExampleOpen_download() {
	model, err := foundrylocal.Open(context.Background(), "qwen3.5-4b", &foundrylocal.Options{
		Device:   foundrylocal.CPU,
		Download: true,
		Progress: func(id string, percent float64) { fmt.Printf("\r%s: %.0f%%", id, percent) },
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("using", model.ID())
}

func ExampleConnect() {
	// This stands in for a server that an application started through Microsoft's SDK.
	routes := http.NewServeMux()
	routes.HandleFunc("/status", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"modelCachePath":"models"}`) })
	routes.HandleFunc("/models/loaded", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `["my-model:1"]`) })
	app := httptest.NewServer(routes)
	defer app.Close()

	ctx := context.Background()
	server, err := foundrylocal.Connect(ctx, &foundrylocal.Options{URL: app.URL})
	if err != nil {
		panic(err)
	}
	status, err := server.Status(ctx)
	fmt.Println(status.Loaded, err)
	// Output: [my-model:1] <nil>
}
