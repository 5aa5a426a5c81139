package openai_test

import (
	"context"
	"fmt"
	"net/http/httptest"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
	"github.com/reins/reins/provider/providertest"
)

func Example() {
	// This stands in for Ollama at http://localhost:11434.
	server := httptest.NewServer(providertest.ChatHandler(providertest.NewScript(providertest.Say("Brussels."))))
	defer server.Close()

	model, err := openai.NewChat(openai.Config{BaseURL: server.URL + "/v1", Model: "qwen3"})
	if err != nil {
		panic(err)
	}
	resp, err := model.Generate(context.Background(), &provider.Request{
		Messages: []provider.Message{provider.User("What is the capital of Belgium?")},
	})
	if err != nil {
		panic(err)
	}
	fmt.Println(resp.Message.Text)
	// Output: Brussels.
}
