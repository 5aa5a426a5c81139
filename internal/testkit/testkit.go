// Package testkit holds what the tests of several packages share.
package testkit

import (
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// Missing skips a test that lacks something from outside, and fails it in CI.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("REINS_CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Shared returns a path in the folder of specs and recordings.
func Shared(t testing.TB, path string) string {
	t.Helper()
	root := os.Getenv("REINS_SHARED")
	if root == "" {
		Missing(t, "set REINS_SHARED to the folder of specs and recordings to run this test")
	}
	return filepath.Join(root, path)
}

// PowerShell returns the path of pwsh, with its telemetry and update check turned off.
func PowerShell(t testing.TB) string {
	t.Helper()
	path, err := exec.LookPath("pwsh")
	if err != nil {
		Missing(t, "install PowerShell 7, so that pwsh is on the PATH, to run this test")
	}
	t.Setenv("POWERSHELL_TELEMETRY_OPTOUT", "1")
	t.Setenv("POWERSHELL_UPDATECHECK", "Off")
	return path
}

// SeedProperties fixes the seed of rapid's property tests, unless -rapid.seed gives another.
// Call it in TestMain.
func SeedProperties() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

// Must returns value, and panics on an error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Serve runs a loopback server until the test ends, and returns its URL.
func Serve(t testing.TB, h http.Handler) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

// Body answers every request with the same status and body.
func Body(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// InTurn gives each request to the next handler, and the rest to the last.
func InTurn(handlers ...http.Handler) http.HandlerFunc {
	var served atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(served.Add(1)), len(handlers))-1].ServeHTTP(w, r)
	}
}

// Events frames each payload as a server-sent event.
func Events(payloads ...string) string {
	var b strings.Builder
	for _, payload := range payloads {
		fmt.Fprintf(&b, "data: %s\n\n", payload)
	}
	return b.String()
}

// Delta is a chat chunk with these fields in its delta.
func Delta(fields string) string {
	return `{"choices":[{"index":0,"delta":{` + fields + `},"finish_reason":null}]}`
}

// Finish is a chat chunk with this finish reason.
func Finish(reason string) string {
	return `{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}

// Plain is a whole chat reply with these fields in its message.
func Plain(fields, reason string) string {
	return `{"choices":[{"index":0,"message":{"role":"assistant",` + fields + `},"finish_reason":"` + reason + `"}]}`
}

// BothWays runs a test plain and streamed.
func BothWays(t *testing.T, name string, test func(t *testing.T, streamed bool)) {
	t.Run(name+"/plain", func(t *testing.T) { test(t, false) })
	t.Run(name+"/streamed", func(t *testing.T) { test(t, true) })
}

// Contains fails the test unless s holds every part.
func Contains(t testing.TB, s string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(s, part) {
			t.Errorf("%.600q does not contain %q", s, part)
		}
	}
}
