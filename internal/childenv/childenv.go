// Package childenv gives the programs that a model starts an environment without the keys to models.
package childenv

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

var modelKey = regexp.MustCompile(`^(?:AZURE_)?OPENAI_|^(?:ANTHROPIC|AZURE_AI|AZURE_INFERENCE|FOUNDRY)_.*(?:KEY|TOKEN|CREDENTIAL)|API_?KEY$|` +
	`^(?:HF_TOKEN|HUGGING_FACE_HUB_TOKEN|AWS_BEARER_TOKEN_BEDROCK|TOOLS_HTTP_TOKEN)$`)

// New returns this process's environment less those keys, and then extra.
func New(extra ...string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return modelKey.MatchString(strings.ToUpper(name))
	}), extra...)
}
