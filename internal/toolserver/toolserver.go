// Package toolserver holds the guards that every server of tools shares, whatever its protocol.
package toolserver

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
)

// Listen binds addr, which needs a token unless it is loopback. An address with no host is loopback.
func Listen(addr, token string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(text.Trim(addr))
	if err != nil {
		return nil, err
	}
	addr = net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port)
	if !isLoopback(addr) && text.Trim(token) == "" {
		return nil, fmt.Errorf("%s is open to other machines, so it needs a Token", addr)
	}
	return net.Listen("tcp", addr)
}

// Serve answers on l until ctx ends, which also cancels the requests that are running.
func Serve(ctx context.Context, l net.Listener, h http.Handler) error {
	server := &http.Server{
		Handler: h, BaseContext: func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	closing, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer stop()
	if server.Shutdown(closing) != nil {
		return server.Close()
	}
	return nil
}

func isLoopback(hostPort string) bool { return httpapi.IsLoopback(&url.URL{Host: hostPort}) }

// Admit sets the headers that every answer needs, and returns the status and
// reason for turning a request away, or zero.
func Admit(w http.ResponseWriter, r *http.Request, token string) (code int, why string) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	token = text.Trim(token)
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	want, got := sha256.Sum256([]byte(token)), sha256.Sum256([]byte(strings.TrimSpace(given)))
	switch site := r.Header.Get("Sec-Fetch-Site"); {
	case site != "" && site != "none", r.Header["Origin"] != nil, r.Header["Referer"] != nil:
		return http.StatusForbidden, "requests from web pages are refused"
	case token == "" && (!isLoopback(r.RemoteAddr) || !isLoopback(r.Host)): // the host, against DNS rebinding
		return http.StatusForbidden, "without a token, only requests from and to localhost are served"
	case token != "" && (!strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare(want[:], got[:]) == 0):
		return http.StatusUnauthorized, "the bearer token is missing or wrong"
	default:
		return 0, ""
	}
}
