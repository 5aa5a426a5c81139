// Command floor measures net/http and encoding/json alone: it neither validates nor retries.
package main

import (
	"bytes"
	"context"
	"net/http"

	"github.com/reins/reins/internal/bench/clients/bare"
	"github.com/reins/reins/internal/bench/workload"
)

func main() { workload.Main(build) }

func build(s workload.Setup) (workload.Agent, error) {
	return bare.New(s, bare.Parts{Post: func(ctx context.Context, body []byte) (*http.Response, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.BaseURL+"/chat/completions", bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Authorization", "Bearer "+workload.APIKey)
		return s.HTTP.Do(request)
	}}), nil
}
