package foundrylocal

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
)

const statusTimeout = time.Minute

// status is what the CLI says of its server.
type status struct {
	state state
	urls  []*url.URL // on loopback, and only when running: a stopped server shows its stale port
}

type state int

const (
	stopped state = iota
	starting
	running
)

var errForeign = errors.New("is not Microsoft's Foundry Local")

func (c *cli) status(ctx context.Context) (status, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	forms := [][]string{{c.group, "status", "--output", "json"}, {c.group, "status"}}
	if c.group == "service" {
		forms = forms[1:]
	}
	var output string
	for _, args := range forms {
		var err error
		output, err = c.run(ctx, nil, args...)
		if found, ok := parseStatus(output); ok { // whatever the exit code
			return found, nil
		}
		if failed, ok := errors.AsType[*commandError](err); err != nil && (!ok || failed.Code != "" && failed.Code != "INVALID_ARGUMENT") {
			return status{}, err
		}
	}
	return status{}, fmt.Errorf("%s %w (it printed %q)", c.path, errForeign, text.Line(output, 200))
}

var (
	stateRow = regexp.MustCompile(`(?im)^\W*state[ \t:]*(ready|running|initializing|starting|not.running|stopp(?:ed|ing))\b`)
	// The labelled row only: 0.14 lists other URLs below it, and log lines can hold any.
	urlRow     = regexp.MustCompile(`(?im)(?:^\W*web ?urls?|service is (?:already )?(?:running|started) on)(.*)$`)
	notRunning = regexp.MustCompile(`(?i)(?:server|service) is not running`)
	address    = regexp.MustCompile(`(?i)https?://(?:\[[0-9a-f:.]+\]|[\w.*+-]+):\d+`)
)

// parseStatus reads the JSON or text of any generation, and reports whether it was one.
func parseStatus(output string) (status, bool) {
	var reply struct {
		Running *bool
		State   string
		WebURLs []string
	}
	decodeJSON(output, &reply)
	if reply.Running == nil {
		row, stateText := urlRow.FindStringSubmatch(output), stateRow.FindStringSubmatch(output)
		down := notRunning.MatchString(output)
		if row == nil && stateText == nil && !down {
			return status{}, false
		}
		if stateText != nil {
			reply.State = stateText[1]
		}
		if row != nil {
			reply.WebURLs = row[1:]
		}
		reply.Running = new(row != nil && !down && (stateText == nil || isOneOf(reply.State, "ready", "running")))
	}
	switch {
	case isOneOf(reply.State, "initializing", "starting"):
		return status{state: starting}, true
	case !*reply.Running:
		return status{state: stopped}, true
	}
	found := status{state: running}
	for _, match := range address.FindAllString(strings.Join(reply.WebURLs, " "), 16) {
		if u, ok := loopbackURL(match); ok {
			found.urls = append(found.urls, u)
		}
	}
	return found, true
}

func isOneOf(s, a, b string) bool { return strings.EqualFold(s, a) || strings.EqualFold(s, b) }

// loopbackURL accepts only this machine, and a real port.
func loopbackURL(address string) (*url.URL, bool) {
	u, err := httpapi.ParseURL(address)
	if err != nil || strings.Trim(u.Port(), "0") == "" {
		return nil, false
	}
	if ip, _ := netip.ParseAddr(u.Hostname()); ip == netip.IPv6Unspecified() {
		u.Host = net.JoinHostPort("::1", u.Port())
	} else if ip.IsUnspecified() || isOneOf(u.Hostname(), "*", "+") {
		u.Host = net.JoinHostPort("127.0.0.1", u.Port())
	}
	return u, httpapi.IsLoopback(u)
}
