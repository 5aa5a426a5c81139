package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
)

// maxRequests is what one task may use, since some libraries would loop for ever.
const maxRequests = 8

// sampling replaces whatever a client asks for. An empty value removes the member.
var sampling = map[string]string{"temperature": "0", "seed": "1", "max_tokens": "200", "max_completion_tokens": "", "top_p": ""}

// relay stands between a client and the server for one task, and gives every client the same sampling and allowance.
type relay struct {
	*httptest.Server
	baseURL  string
	requests atomic.Int32
	lost     atomic.Pointer[error] // the server did not answer, which is no fault of the client's
}

func newRelay(address string, exchanges io.Writer) (*relay, error) {
	base, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	r := &relay{}
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: base.Scheme, Host: base.Host})
	proxy.ErrorHandler = func(out http.ResponseWriter, _ *http.Request, err error) {
		r.lost.Store(&err)
		refuse(out, err.Error())
	}
	r.Server = httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		if !strings.HasSuffix(req.URL.Path, "/chat/completions") {
			proxy.ServeHTTP(out, req)
			return
		}
		if r.requests.Add(1) > maxRequests {
			refuse(out, "the task has used all its requests")
			return
		}
		body, err := fixSampling(req.Body)
		if err != nil {
			refuse(out, err.Error())
			return
		}
		req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		_, _ = fmt.Fprintf(exchanges, "> %s< ", body)
		proxy.ServeHTTP(traced{out, exchanges}, req)
		_, _ = fmt.Fprintln(exchanges)
	}))
	r.baseURL = r.URL + base.Path
	return r, nil
}

func refuse(out http.ResponseWriter, why string) {
	http.Error(out, fmt.Sprintf(`{"error":{"message":%q}}`, why), http.StatusBadRequest)
}

// fixSampling keeps the order of keys within each member, since a schema's order shapes the prompt.
func fixSampling(request io.Reader) ([]byte, error) {
	var members map[string]json.RawMessage
	if err := json.NewDecoder(request).Decode(&members); err != nil {
		return nil, err
	}
	for name, value := range sampling {
		if members[name] = json.RawMessage(value); value == "" {
			delete(members, name)
		}
	}
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(members)
	return body.Bytes(), err
}

type traced struct {
	http.ResponseWriter
	trace io.Writer
}

func (t traced) Write(p []byte) (int, error) {
	return io.MultiWriter(t.ResponseWriter, t.trace).Write(p)
}
