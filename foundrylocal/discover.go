package foundrylocal

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reins/reins/internal/httpapi"
)

// startTimeout is long because the first start downloads execution providers.
const startTimeout = 5 * time.Minute

// settleTimeout is how long the CLI's word and the server get to agree. Tests shorten it.
var settleTimeout = 5 * time.Second

// discover returns the confirmed server. Only the caller's URL, or one that the
// CLI gives for a running server, is ever contacted.
func (s *Server) discover(ctx context.Context) (*endpoint, error) {
	if s.opts.URL != "" {
		u, err := httpapi.ParseURL(s.opts.URL)
		if err != nil {
			return nil, fmt.Errorf("foundrylocal: Options.URL: %w", err)
		}
		return confirm(ctx, u, nil)
	}
	c, now, err := findCLI(ctx, s.opts.CLI)
	if err != nil {
		return nil, err
	}
	d := discovery{cli: c, mayStart: !s.opts.NoStart}
	defer d.close()
	for begun, progressed := time.Now(), time.Now(); ; {
		e, problem := d.step(ctx, now)
		if !errors.Is(problem, errNotYet) {
			d.succeeded = problem == nil
			return e, problem
		}
		busy := now.state == starting || d.starting()
		if time.Since(begun) > startTimeout || !busy && time.Since(progressed) > settleTimeout {
			return nil, fmt.Errorf(`%w: %w; try "foundry %s stop", then "foundry %[3]s start"`, ErrNotRunning, d.obstacle, c.group)
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("foundrylocal: waiting for the server: %w", ctx.Err())
		case <-time.After(min(pollInterval+time.Since(begun)/10, time.Second)):
		}
		if now, err = c.status(ctx); err != nil {
			return nil, err
		}
		if busy { // only now, since the CLI itself can be slow
			progressed = time.Now()
		}
	}
}

var errNotYet = errors.New("not yet")

// discovery is one attempt to reach the CLI's server.
type discovery struct {
	cli       *cli
	mayStart  bool
	start     *process // not waited for: the old CLI's start may never exit
	obstacle  error    // why the last step found no server
	succeeded bool
}

// step acts on one status. It returns errNotYet if a later one may do better.
func (d *discovery) step(ctx context.Context, now status) (e *endpoint, err error) {
	verb := "start"
	switch {
	case now.state == starting:
		d.obstacle = errors.New("it is still initializing")
		return nil, errNotYet
	case len(now.urls) > 0:
		for _, u := range now.urls {
			if e, d.obstacle = confirm(ctx, u, d.cli); d.obstacle == nil {
				return e, nil
			}
		}
		return nil, errNotYet
	case now.state == running && d.cli.group == "server":
		d.obstacle = errors.New("the CLI shows no address on this machine")
		return nil, errNotYet
	case now.state == running: // on port 0, which Microsoft says a restart cures
		verb = "restart"
	}
	switch {
	case !d.mayStart:
		return nil, fmt.Errorf(`%w: run "foundry %s %s"`, ErrNotRunning, d.cli.group, verb)
	case d.start == nil:
		if d.start, err = d.cli.launch(d.cli.group, verb); err != nil {
			return nil, err
		}
		d.obstacle = errors.New("it did not come up")
	case !d.starting():
		// Another process may have won a race to start it, so a failure gets time to settle too.
		if _, err := d.start.result(); err != nil {
			d.obstacle = err
		}
	}
	return nil, errNotYet
}

func (d *discovery) starting() bool {
	if d.start == nil {
		return false
	}
	select {
	case <-d.start.exited:
		return false
	default:
		return true
	}
}

func (d *discovery) close() {
	if d.start == nil {
		return
	}
	if !d.succeeded {
		d.start.kill()
	}
	d.start.close()
}
