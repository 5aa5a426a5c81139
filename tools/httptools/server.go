// Package httptools serves tools over plain HTTP, and uses such a server as tools.
//
//	GET  /tools           lists the tools, with their levels and schemas
//	GET  /tools/NAME?k=v  calls a low tool
//	POST /tools/NAME      calls any tool, with a JSON object of arguments
//
// The header Tool-Level, such as "medium", has the server refuse a call that it
// rates higher. A call that succeeds is answered with 200 and its result. Any other answer is
// {"status": …, "error": …}, where the status is a [tools.Status].
package httptools

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"strings"

	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/internal/schema"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/internal/toolserver"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// Server is an [http.Handler] that takes each call through [tools.Registry.Dispatch].
//
// It refuses any request that a web page could have made. Without a Token it
// also refuses any that does not come from this machine and name it as its host.
type Server struct {
	Tools *tools.Registry
	// Token, if set, must come with each request as a bearer token.
	Token string

	// Policy, Approve and Limits are as in [tools.Options]: by default, low calls
	// run and the rest are refused. Approve may be called concurrently.
	Policy  risk.Policy
	Approve tools.Approver
	Limits  tools.Limits
}

// Listen binds addr, which needs a Token unless it is a loopback address. An
// address with no host, such as ":1337", is loopback.
func (s *Server) Listen(addr string) (net.Listener, error) {
	l, err := toolserver.Listen(addr, s.Token)
	if err != nil {
		return nil, fmt.Errorf("httptools: %w", err)
	}
	return l, nil
}

// Serve answers on l until ctx ends, which also cancels the calls that are running.
// It is plain HTTP: beyond this machine, wrap l with [crypto/tls.NewListener].
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	return toolserver.Serve(ctx, l, s)
}

// ServeHTTP answers a request for /tools or below.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if code, why := toolserver.Admit(w, r, s.Token); code != 0 {
		fail(w, code, tools.Refused, why)
		return
	}
	name, found := strings.CutPrefix(strings.TrimSuffix(r.URL.Path, "/")+"/", "/tools/")
	name = strings.TrimSuffix(name, "/")
	level := s.Tools.Level(name)
	switch get := r.Method == http.MethodGet; {
	case found && name == "" && get:
		s.list(w)
	case !found || level == 0:
		fail(w, http.StatusNotFound, tools.Invalid, "there is no such tool; GET /tools lists them")
	case r.Method == http.MethodPost, get && level == risk.Low:
		s.call(w, r, name)
	default:
		w.Header().Set("Allow", http.MethodPost)
		fail(w, http.StatusMethodNotAllowed, tools.Refused, "call this tool with POST; GET is for low tools")
	}
}

func (s *Server) list(w http.ResponseWriter) {
	all := listing{Tools: []listed{}}
	for _, t := range s.Tools.List() {
		all.Tools = append(all.Tools, listed{t.Name, t.Description, s.Tools.Level(t.Name), t.Schema})
	}
	respond(w, http.StatusOK, all)
}

var statusCodes = map[tools.Status]int{
	tools.Invalid: http.StatusBadRequest, tools.Refused: http.StatusForbidden, tools.Failed: http.StatusInternalServerError,
	tools.Skipped: http.StatusServiceUnavailable, tools.Unknown: http.StatusGatewayTimeout,
}

func (s *Server) call(w http.ResponseWriter, r *http.Request, name string) {
	arguments, code, err := readArguments(w, r)
	if err != nil {
		fail(w, code, tools.Invalid, err.Error())
		return
	}
	most := risk.Critical
	if r.Method == http.MethodGet {
		most = risk.Low
	} else if given := r.Header.Get(levelHeader); given != "" && most.UnmarshalText([]byte(given)) != nil {
		most = risk.Nothing
	}
	opts := &tools.Options{Policy: policy.UpTo(s.Policy, most), Approve: s.Approve, Limits: s.Limits}
	results, _ := s.Tools.Dispatch(r.Context(), []provider.ToolCall{{ID: "call_" + rand.Text(), Name: name, Arguments: arguments}}, opts)
	if result := results[0]; result.Status != tools.Succeeded {
		cause, _, _ := strings.Cut(result.Err.Error(), "\ngoroutine ") // a panic's stack stays here
		fail(w, statusCodes[result.Status], result.Status, text.Cap(cause, maxErrorText))
		return
	}
	writeResult(w, results[0].Text)
}

func readArguments(w http.ResponseWriter, r *http.Request) (_ string, code int, _ error) {
	if r.Method == http.MethodGet {
		arguments, err := fromQuery(r.URL.RawQuery)
		return arguments, http.StatusBadRequest, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, schema.MaxSize))
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch _, tooLarge := errors.AsType[*http.MaxBytesError](err); {
	case tooLarge:
		return "", http.StatusRequestEntityTooLarge, fmt.Errorf("the arguments are over the limit of %d MiB", schema.MaxSize>>20)
	case r.URL.RawQuery != "":
		return "", http.StatusBadRequest, errors.New("a POST takes its arguments in the body, not the query")
	case len(body) > 0 && mediaType != "application/json":
		return "", http.StatusUnsupportedMediaType, errors.New("send the arguments with Content-Type: application/json")
	default:
		return string(body), http.StatusBadRequest, err
	}
}
