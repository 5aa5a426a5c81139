package azure

import (
	"context"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"golang.org/x/sync/semaphore"
)

// renewEarly leaves a token time for a request's retries.
const renewEarly = 5 * time.Minute

// tokenCache is needed because some credentials, such as the Azure CLI's, start a process for every token.
type tokenCache struct {
	credential azcore.TokenCredential
	scope      string

	turn    *semaphore.Weighted // a lock that a cancelled request can leave
	token   azcore.AccessToken
	renewAt time.Time
}

func newTokenCache(credential azcore.TokenCredential, scope string) *tokenCache {
	return &tokenCache{credential: credential, scope: scope, turn: semaphore.NewWeighted(1)}
}

func (c *tokenCache) get(ctx context.Context) (string, error) {
	if err := c.turn.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer c.turn.Release(1)
	now := time.Now()
	valid := now.Before(c.token.ExpiresOn)
	if valid && now.Before(c.renewAt) {
		return c.token.Token, nil
	}
	fresh, err := c.credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{c.scope}})
	if err == nil {
		c.token = fresh
	} else if !valid {
		return "", err
	}
	if c.renewAt = c.token.RefreshOn; c.renewAt.IsZero() {
		c.renewAt = c.token.ExpiresOn.Add(-renewEarly)
	}
	if soon := now.Add(30 * time.Second); c.renewAt.Before(soon) { // a renewal that failed, or gave the same token
		c.renewAt = soon
	}
	return c.token.Token, nil
}
