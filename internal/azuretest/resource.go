// Package azuretest is a stand-in for an Azure OpenAI resource and a Foundry
// project. It has their routes, versions and sign-in, and takes its replies from a provider.
package azuretest

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

// What the resource accepts.
const (
	Key       = "azure-test-key"
	Token     = "entra-test-token"
	Assistant = "asst_test"
	Project   = "/api/projects/demo"
)

// Resource is a running stand-in.
type Resource struct {
	URL string

	mu        sync.Mutex
	intercept Intercept
	requests  []string
	threads   *threads
}

// Intercept stands before the resource, to make it misbehave.
type Intercept func(w http.ResponseWriter, r *http.Request, resource http.Handler)

// New serves backend until the test ends.
func New(t testing.TB, backend provider.Provider) *Resource {
	res := &Resource{threads: newThreads(t, backend)}
	mux := http.NewServeMux()
	chat, responses := providertest.ChatHandler(backend), providertest.ResponsesHandler(backend)
	for _, root := range []string{"", Project} {
		mux.Handle("POST "+root+"/openai/v1/chat/completions", versioned(chat, ""))
		mux.Handle("POST "+root+"/openai/v1/responses", versioned(responses, ""))
	}
	mux.Handle("POST /openai/deployments/{name}/chat/completions", versioned(chat, "2024-02-01"))
	mux.Handle("POST /openai/responses", versioned(responses, "2025-03-01"))
	for root, first := range map[string]string{"/openai": "2024-05-01", Project: "2025-05-01"} {
		routes := versioned(http.StripPrefix(root, res.threads.routes()), first)
		mux.Handle(root+"/threads", routes)
		mux.Handle(root+"/threads/", routes)
	}
	signedIn := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, route := mux.Handler(r)
		switch key := r.Header.Get("Api-Key") == Key && !strings.HasPrefix(r.URL.Path, Project+"/threads"); {
		case !key && r.Header.Get("Authorization") != "Bearer "+Token:
			Fail(w, http.StatusUnauthorized, "401", "Access denied due to invalid subscription key or wrong API endpoint.")
		case route == "" || strings.Contains(r.URL.Path, "//"):
			Fail(w, http.StatusNotFound, "404", "Resource not found")
		default:
			mux.ServeHTTP(w, r)
		}
	})
	res.URL = testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		res.mu.Lock()
		res.requests = append(res.requests, r.Method+" "+r.URL.RequestURI())
		intercept := res.intercept
		res.mu.Unlock()
		if intercept == nil {
			signedIn(w, r)
		} else {
			intercept(w, r, signedIn)
		}
	}))
	t.Cleanup(res.threads.stop)
	return res
}

// versioned requires an api-version from first on, or none if first is empty.
func versioned(h http.Handler, first string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch version := r.URL.Query().Get("api-version"); {
		case first == "" && version != "":
			Fail(w, http.StatusBadRequest, "BadRequest", "API version not supported")
		case version < first:
			Fail(w, http.StatusNotFound, "404", "Resource not found")
		default:
			h.ServeHTTP(w, r)
		}
	}
}

// Intercept puts fn before the resource, or nothing if it is nil.
func (res *Resource) Intercept(fn Intercept) {
	res.mu.Lock()
	defer res.mu.Unlock()
	res.intercept = fn
}

// Count returns how many requests so far had every part in their method and URL.
func (res *Resource) Count(parts ...string) (n int) {
	res.mu.Lock()
	defer res.mu.Unlock()
next:
	for _, request := range res.requests {
		for _, part := range parts {
			if !strings.Contains(request, part) {
				continue next
			}
		}
		n++
	}
	return n
}

// Env returns the variables that lead a program to the resource.
func (res *Resource) Env() []string {
	return []string{
		"AZURE_OPENAI_ENDPOINT=" + res.URL + "/openai", "AZURE_OPENAI_API_KEY=" + Key,
		"AZURE_OPENAI_DEPLOYMENT=gpt", "AZURE_OPENAI_ASSISTANT_ID=" + Assistant,
	}
}

type wireError struct {
	Code    string `json:"code,omitempty"`
	Message string `json:"message"`
}

// Fail answers with an error in Azure's form.
func Fail(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]wireError{"error": {code, message}})
}
