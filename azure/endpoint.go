package azure

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
)

// The versions that are used when the configured one cannot be.
const (
	chatVersion      = "2024-10-21"
	responsesVersion = "2025-03-01" // the first that has them
	threadsVersion   = "2024-05-01-preview"
	agentsVersion    = "2025-05-01"
)

// endpoint is what a pasted address says.
type endpoint struct {
	root        url.URL // up to "/openai", with any query but the version
	deployment  string
	version     string
	scope       string
	v1, project bool
	dated       bool // the address itself has a deployment's route
}

var (
	// The prefix is kept whatever it is, since gateways and sovereign clouds have their own.
	resourcePath = regexp.MustCompile(`(?i)^(.*?)(?:/openai((?:/v1(?:/openai)?)*)(?:/deployments(?:/([^/]+))?)?` +
		`(?:/chat/completions|/completions|/responses|/embeddings|/models|/(?:threads|assistants)(?:/.*)?)?)?$`)
	projectPath   = regexp.MustCompile(`(?i)^.*?/api/projects/[^/]+`)
	inferencePath = regexp.MustCompile(`(?i)^/models(?:/chat/completions)?$`) // Foundry's other API, on the same host
	datedVersion  = regexp.MustCompile(`^\d{4}-\d\d-\d\d(?:-preview)?$`)
)

func parseEndpoint(address string) (endpoint, error) {
	if address = text.Trim(address); !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := httpapi.ParseURL(address)
	if err != nil {
		return endpoint{}, err
	}
	query, escaped := u.Query(), strings.TrimSuffix(path.Clean("/"+u.EscapedPath()), "/")
	e := endpoint{root: url.URL{Scheme: u.Scheme, Host: u.Host}, version: text.Trim(query.Get("api-version")), scope: "https://cognitiveservices.azure.com/.default"}
	query.Del("api-version")
	e.root.RawQuery = query.Encode()

	prefix := projectPath.FindString(escaped)
	switch parts := resourcePath.FindStringSubmatch(escaped); {
	case prefix != "":
		e.project, e.scope = true, "https://ai.azure.com/.default"
	case inferencePath.MatchString(escaped):
		e.v1 = true
	default:
		prefix, e.v1, e.dated = parts[1], parts[2] != "", parts[3] != ""
		e.deployment, _ = url.PathUnescape(parts[3]) // it came from EscapedPath
	}
	e.root.Path, _ = url.PathUnescape(prefix)
	e.root.RawPath = prefix
	return e, nil
}

func (e *endpoint) checkVersion() error {
	switch e.version = strings.ToLower(e.version); {
	case e.version == "v1", e.version == "preview", e.version == "latest":
		e.v1 = true
	case e.version != "" && !datedVersion.MatchString(e.version):
		return fmt.Errorf(`azure: the API version %q is not "v1" or a date such as %s`, text.Excerpt(e.version, 20), chatVersion)
	}
	return nil
}

// base returns the root with an escaped path and, unless it is empty, a version.
func (e *endpoint) base(escaped, version string) *url.URL {
	u := e.root
	u.RawPath = u.EscapedPath() + escaped
	u.Path, _ = url.PathUnescape(u.RawPath)
	if version != "" {
		u.RawQuery = strings.TrimPrefix(u.RawQuery+"&api-version="+version, "&")
	}
	return &u
}

func (e *endpoint) chatBase() *url.URL {
	if e.v1 || e.project || e.version == "" && !e.dated {
		return e.base("/openai/v1", "")
	}
	return e.base("/openai/deployments/"+url.PathEscape(e.deployment), cmp.Or(e.version, chatVersion))
}

func (e *endpoint) responsesBase() *url.URL {
	if e.v1 || e.project || e.version < responsesVersion {
		return e.base("/openai/v1", "")
	}
	return e.base("/openai", e.version)
}

func (e *endpoint) threadsBase() *url.URL {
	switch dated := datedVersion.MatchString(e.version); {
	case e.project && (e.version == "v1" || dated && e.version >= agentsVersion):
		return e.base("", e.version)
	case e.project:
		return e.base("", agentsVersion)
	case dated && strings.HasSuffix(e.version, "-preview") && e.version >= threadsVersion:
		return e.base("/openai", e.version)
	default:
		return e.base("/openai", threadsVersion)
	}
}
