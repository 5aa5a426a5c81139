package httpapi

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/reins/reins/provider"
)

// Credential is how a client proves who it is. The zero Credential sends nothing.
type Credential struct {
	Key    string
	Header string // that carries Key; empty means as a bearer token
	// Token, if set, gives each request's bearer token, and Key is not used.
	Token func(context.Context) (string, error)
}

// ErrUnencrypted means that a credential would leave this machine over plain HTTP.
var ErrUnencrypted = errors.New("the key or token would go unencrypted")

// Check reports a credential that cannot, or should not, be sent to base.
func (c Credential) Check(base *url.URL) error {
	switch {
	case strings.ContainsFunc(c.Key, func(r rune) bool { return r < ' ' || r > '~' }):
		return errors.New("the key has a line break or another character that no key has")
	case (c.Key != "" || c.Token != nil) && base.Scheme == "http" && !IsLoopback(base):
		return ErrUnencrypted
	default:
		return nil
	}
}

// signer holds a credential in closures, so that printing a Client cannot show it.
type signer struct {
	header func(context.Context) (name, value string, err error)
	redact func(string) string
}

// signer also keeps the values of query out of errors, since a gateway may take its key there.
func (c Credential) signer(query url.Values) signer {
	fixed, bearer := []string{c.Key}, "Bearer "+c.Key
	for name, values := range query {
		if name != "api-version" {
			fixed = append(fixed, values[0], url.QueryEscape(values[0]))
		}
	}
	var tokens atomic.Pointer[[2]string] // the last two, since a request may outlive its token
	tokens.Store(new([2]string))
	return signer{
		header: func(ctx context.Context) (string, string, error) {
			switch {
			case c.Token != nil:
			case c.Key == "":
				return "", "", nil
			case c.Header != "":
				return c.Header, c.Key, nil
			default:
				return "Authorization", bearer, nil
			}
			token, err := c.Token(ctx)
			if err != nil {
				return "", "", cmp.Or[error](ctx.Err(), &provider.Error{
					Kind: provider.ErrUnauthorized, Message: "no token could be had", Cause: err, Advice: "sign in again, or use a key",
				})
			}
			if last := tokens.Load(); last[0] != token {
				tokens.Store(&[2]string{token, last[0]})
			}
			return "Authorization", "Bearer " + token, nil
		},
		redact: func(s string) string {
			last := tokens.Load()
			for _, secret := range slices.Concat(fixed, last[:]) {
				if len(secret) >= 4 { // shorter ones are placeholders, and replacing them would garble messages
					s = strings.ReplaceAll(s, secret, "[key]")
				}
			}
			return s
		},
	}
}
