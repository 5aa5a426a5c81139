package httpapi

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
)

func TestPathsKeepTheBaseAsItWasWritten(t *testing.T) {
	var got string
	origin := testkit.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got = r.RequestURI }))
	for _, c := range []struct{ base, path, want string }{
		{"", "a/b", "/a/b?q=1"},
		{"/v1//", "a", "/v1/a?q=1"},
		{"/v1?k=x%20y", "a", "/v1/a?k=x%20y&q=1"},
		{"/team%2Fblue/v1/", "a", "/team%2Fblue/v1/a?q=1"},
		{"/my model/v1", "a", "/my%20model/v1/a?q=1"},
		{"/proxy/https://example.com/v1", "a", "/proxy/https://example.com/v1/a?q=1"},
		{"/llm/v1?k=x", "../props", "/llm/props?k=x&q=1"},
		{"/v1", "a?b#c", "/v1/a%3Fb%23c?q=1"},
	} {
		endpoint := New(testkit.Must(ParseURL(origin+c.base)), Credential{}, nil).At(c.path)
		for range 2 { // the first query must not stay behind
			if finish(testkit.Must(endpoint.Get(t.Context(), url.Values{"q": {"1"}})), false); got != c.want { //nolint:bodyclose // finish closes it
				t.Errorf("%q under %q: got %q, want %q", c.path, c.base, got, c.want)
			}
		}
	}
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestTransportSeesTheCallersContextAndTheKey(t *testing.T) {
	type traceKey struct{}
	var trace, sent string
	client := &http.Client{Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
		trace, _ = r.Context().Value(traceKey{}).(string)
		sent = r.Header.Get("Api-Key")
		if printed := fmt.Sprintf("%v %+[1]v", r.Context()); strings.Contains(printed, key) {
			t.Errorf("the context shows the key: %s", printed)
		}
		return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
	})}
	endpoint := New(testkit.Must(ParseURL("http://localhost")), Credential{Key: key, Header: "api-key"}, client).At("a")
	finish(testkit.Must(endpoint.Post(context.WithValue(t.Context(), traceKey{}, "span"), bodyOf("{}"))), true) //nolint:bodyclose // finish closes it
	if trace != "span" || sent != key {
		t.Errorf("got the value %q and the key %q", trace, sent)
	}
}
