package httpapi

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"

	"github.com/reins/reins/internal/text"
)

// ParseURL reads a server's address as people paste it.
func ParseURL(address string) (*url.URL, error) {
	u, err := url.Parse(text.Trim(address))
	switch { // the address may hold a secret, so no message repeats it
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New(`the URL must start with "http://" or "https://" and a host, as in http://localhost:11434/v1`)
	case u.User != nil:
		return nil, errors.New("the URL must not hold a user name or password")
	}
	u.Path, u.RawPath, u.Fragment = strings.TrimRight(u.Path, "/"), strings.TrimRight(u.RawPath, "/"), ""
	return u, nil
}

// IsLoopback reports whether u names this machine.
func IsLoopback(u *url.URL) bool {
	addr, err := netip.ParseAddr(u.Hostname())
	return err == nil && addr.IsLoopback() || strings.EqualFold(u.Hostname(), "localhost")
}
