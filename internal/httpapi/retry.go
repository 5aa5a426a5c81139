package httpapi

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/reins/reins/provider"
)

const (
	maxRetries = 2 // as in the SDK
	// maxWait is the longest Retry-After that is waited out.
	maxWait = time.Minute
)

// passing reports whether a failure may be gone on another try that ctx has time for.
func passing(ctx context.Context, failed *provider.Error) bool {
	if deadline, ok := ctx.Deadline(); failed.RetryAfter > maxWait || ok && time.Until(deadline) < failed.RetryAfter {
		return false
	}
	return failed.Is(provider.ErrUnavailable) || failed.Is(provider.ErrRateLimited) && failed.Code != outOfQuota
}

// Backoff waits before a retry that the SDK cannot make, and reports whether to
// make it. retries is how many were made before.
func Backoff(ctx context.Context, retries int, err error) bool {
	failed, ok := errors.AsType[*provider.Error](err)
	if !ok || retries >= maxRetries || !passing(ctx, failed) {
		return false
	}
	wait := failed.RetryAfter
	if wait == 0 {
		wait = (375*time.Millisecond + rand.N(125*time.Millisecond)) << retries
	}
	return Sleep(ctx, wait) == nil
}

// NeverArrived reports whether a request that failed with err certainly had no effect.
func NeverArrived(err error) bool {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Op == "dial"
	}
	failed, ok := errors.AsType[*provider.Error](err)
	return ok && !failed.Is(provider.ErrUnavailable) && !failed.Is(provider.ErrBadReply)
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

func retryAfter(h http.Header) time.Duration {
	for _, value := range [...]struct {
		text string
		unit time.Duration
	}{{h.Get("Retry-After-Ms"), time.Millisecond}, {h.Get("Retry-After"), time.Second}} {
		if wait, ok := duration(value.text, value.unit); ok {
			return wait
		}
		if at, err := http.ParseTime(value.text); err == nil {
			return max(time.Until(at), 0)
		}
	}
	return 0
}

func duration(number string, unit time.Duration) (time.Duration, bool) {
	n, err := strconv.ParseFloat(number, 64)
	return time.Duration(min(n, 1e9) * float64(unit)), err == nil && n >= 0
}
