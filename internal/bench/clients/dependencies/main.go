// Command dependencies measures the floor with the two libraries that reins puts every call
// through: openai-go sends the ready-made body, and jsonschema checks the arguments.
package main

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/reins/reins/internal/bench/clients/bare"
	"github.com/reins/reins/internal/bench/workload"
)

func main() { workload.Main(build) }

func build(s workload.Setup) (workload.Agent, error) {
	sdk := openai.Client{Options: []option.RequestOption{option.WithBaseURL(s.BaseURL), option.WithHTTPClient(s.HTTP), option.WithAPIKey(workload.APIKey)}}
	schema, err := jsonschema.CompileString("args.json", workload.Schema)
	return bare.New(s, bare.Parts{
		Post: func(ctx context.Context, body []byte) (response *http.Response, err error) {
			err = sdk.Post(ctx, "chat/completions", body, &response)
			return response, err
		},
		Check: func(arguments []byte) error {
			var value any
			if err := json.Unmarshal(arguments, &value); err != nil {
				return err
			}
			return schema.Validate(value)
		},
	}), err
}
