package azure

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/reins/reins/provider"
)

// advise puts Azure's cure on an error, and returns it.
func (c *connection) advise(err error) error {
	if failed, ok := errors.AsType[*provider.Error](err); ok {
		if advice := c.advice(failed); advice != "" {
			failed.Advice = advice
		}
	}
	return err
}

func (c *connection) advice(failed *provider.Error) string {
	host := c.root.Host
	switch {
	case failed.Is(provider.ErrRetired):
		return "Azure has retired the Assistants API: use the Responses API, with azure.NewResponses in place of azure.NewAssistants"
	case failed.Code == "DeploymentNotFound":
		return fmt.Sprintf("%s has no deployment %q; use the deployment's name, which may differ from the model's, and give a new one five minutes", host, c.deployment)
	case isLost(failed):
		return "check the id, and that it belongs to " + host
	case failed.Status == http.StatusNotFound:
		return "check the endpoint and the API version"
	case failed.Status == http.StatusForbidden:
		return "check the network rules of " + host + " and, with Entra ID, the caller's role"
	case failed.Status == http.StatusUnauthorized && c.credential.Token != nil:
		return fmt.Sprintf("check that the identity has a role on %s, such as Cognitive Services OpenAI User, and that the scope %s is right", host, c.scope)
	case failed.Status == http.StatusUnauthorized && c.project:
		return "check the key; a Foundry project's agents need a Credential instead"
	case failed.Status == http.StatusUnauthorized:
		return "check that the key belongs to " + host
	case failed.Is(provider.ErrRateLimited) && failed.Advice == "":
		return "wait, raise the deployment's quota, or lower MaxOutputTokens, which counts against it in advance"
	case failed.Is(provider.ErrUnavailable) && failed.Cause != nil:
		return "check the endpoint and the network, then try again"
	case isLocked(failed):
		return "wait for that run to end, cancel it, or start a new thread"
	default:
		return ""
	}
}

// isLost reports a thread, run or assistant that does not exist.
func isLost(failed *provider.Error) bool {
	return failed.Status == http.StatusNotFound && strings.Contains(failed.Message, "found with id")
}

// isLocked reports a thread that has an active run.
func isLocked(failed *provider.Error) bool {
	return failed.Status == http.StatusBadRequest && (strings.Contains(failed.Message, "active run") || strings.Contains(failed.Message, "is active"))
}
