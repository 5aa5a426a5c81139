package httptools

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

const (
	maxErrorText = 4 << 10
	levelHeader  = "Tool-Level"
)

type listing struct {
	Tools []listed `json:"tools"`
}

type listed struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Level       risk.Level      `json:"level"`
	Schema      json.RawMessage `json:"schema"`
}

type failure struct {
	Status tools.Status `json:"status"`
	Error  string       `json:"error"`
}

func respond[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body)
}

func fail(w http.ResponseWriter, code int, status tools.Status, why string) {
	respond(w, code, failure{status, why})
}

// writeResult always names the type, so that a result is never taken for a web page.
func writeResult(w http.ResponseWriter, result string) {
	if w.Header().Set("Content-Type", "text/plain; charset=utf-8"); json.Valid([]byte(result)) {
		w.Header().Set("Content-Type", "application/json")
	}
	_, _ = io.WriteString(w, result)
}

// fromQuery gives each value as a string, which the gate reads as the type that the schema wants.
func fromQuery(rawQuery string) (string, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return "", err
	}
	object := map[string]string{}
	for key, values := range query {
		if object[key] = values[0]; len(values) > 1 {
			return "", fmt.Errorf("the query has %q more than once; write a list as JSON", key)
		}
	}
	arguments, err := json.Marshal(object)
	return string(arguments), err
}

// toQuery writes strings as they are, and other values as JSON.
func toQuery(arguments json.RawMessage) string {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(arguments, &object) // the gate lets only objects through
	query := url.Values{}
	for key, value := range object {
		plain := string(value)
		if _ = json.Unmarshal(value, &plain); string(value) != "null" {
			query.Set(key, plain)
		}
	}
	return query.Encode()
}
