package provider_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

func Example() {
	var model provider.Provider = providertest.NewScript(providertest.Say("It is Brussels."))

	resp, err := model.Generate(context.Background(), &provider.Request{
		Messages: []provider.Message{provider.User("What is the capital of Belgium?")},
		OnDelta:  func(d provider.Delta) { fmt.Printf("[%s]", d.Text) },
	})
	if err != nil {
		panic(err)
	}
	fmt.Println("\n" + resp.Message.Text)
	// Output:
	// [It ][is ][Brussels.]
	// It is Brussels.
}

func ExampleError() {
	var err error = &provider.Error{Kind: provider.ErrCutOff, Partial: "It is Bru"}

	fmt.Println(errors.Is(err, provider.ErrCutOff))
	if failed, ok := errors.AsType[*provider.Error](err); ok {
		fmt.Println(failed.Partial)
	}
	fmt.Println(err)
	// Output:
	// true
	// It is Bru
	// the reply was cut off at the output limit; raise MaxOutputTokens or ask for less
}
