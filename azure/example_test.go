package azure_test

import (
	"context"
	"fmt"
	"log"
	"net/http/httptest"

	"github.com/reins/reins/azure"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

func Example() {
	resource := httptest.NewServer(providertest.ResponsesHandler(providertest.NewScript(providertest.Say("West Europe."))))
	defer resource.Close()

	// A real program would pass azure.FromEnv().
	model, err := azure.NewResponses(azure.Config{Endpoint: resource.URL, APIKey: "key", Deployment: "gpt-5-mini"})
	if err != nil {
		log.Print(err)
		return
	}
	agent := &harness.Agent{Provider: model}
	result, err := agent.Run(context.Background(), memory.New(), provider.User("Which region is nearest Amsterdam?"))
	fmt.Println(result.Text, err)
	// Output: West Europe. <nil>
}
