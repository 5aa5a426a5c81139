// Package childenv gives the programs that a model starts an environment without the keys to models.
package childenv

import (
	"os"
	"regexp"
	"slices"
	"strings"
)

var modelKey = regexp.MustCompile(`^(?:AZURE_)?OPENAI_|^(?:ANTHROPIC|AZURE_AI|AZURE_INFERENCE|FOUNDRY|OPENROUTER|REPLICATE|HUGGINGFACEHUB|LLM)_.*(?:KEY|TOKEN|CREDENTIAL)|API_?KEY$|` +
	`^(?:HF_TOKEN|HUGGING_FACE_HUB_TOKEN|AWS_BEARER_TOKEN_BEDROCK|TOOLS_HTTP_TOKEN)$`)

// basic is what any program needs in order to run and to reach a network, on Unix and on Windows.
var basic = regexp.MustCompile(`^(?:PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TEMP|TMP|TZ|LANG|LC_\w+|XDG_\w+|` +
	`(?:HTTPS?|ALL|NO)_PROXY|SSL_CERT_(?:FILE|DIR)|NODE_EXTRA_CA_CERTS|` +
	`(?:LOCAL)?APPDATA|HOMEDRIVE|HOMEPATH|USERNAME|USERPROFILE|SYSTEMDRIVE|SYSTEMROOT|WINDIR|COMSPEC|PATHEXT|PROGRAMDATA|PROGRAMFILES|PROCESSOR_ARCHITECTURE)$`)

// New returns this process's environment less the keys to models, and then extra.
func New(extra ...string) []string { return append(without(modelKey.MatchString), extra...) }

// Basic returns only the part of this process's environment that any program needs, and then extra.
func Basic(extra ...string) []string {
	return append(without(func(name string) bool { return !basic.MatchString(name) }), extra...)
}

// without never returns nil, which to os/exec means the whole environment.
func without(drop func(name string) bool) []string {
	return slices.DeleteFunc(append([]string{}, os.Environ()...), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return drop(strings.ToUpper(name))
	})
}
