package shell

import (
	_ "embed"
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reins/reins/internal/childenv"
	"github.com/reins/reins/risk"
)

// launcher is how a kind of shell is started and given its command. The command
// goes through the input, where nothing quotes or splits it, and is run only if it arrives whole.
type launcher struct {
	programs []string
	// arguments has the report's path written in, so that no variable can change it.
	arguments func(report string) []string
	message   func(dir, command string) string
}

//go:embed run.ps1
var powerShellScript string

// bashScript is one line, so that errors have the command's own line numbers.
const bashScript = `IFS= read -r -d '' && cd -- "$REPLY" && IFS= read -r -d '' || exit 125; ` +
	`trap "{ set +x; } 2>/dev/null; builtin pwd >| $(printf %q "$1")" EXIT; ` +
	`set --; unset OLDPWD; eval "$REPLY"`

var launchers = map[risk.Shell]launcher{
	risk.POSIX: {
		programs: []string{"bash"},
		arguments: func(report string) []string {
			return []string{"--noprofile", "--norc", "-c", bashScript, "bash", report}
		},
		message: func(dir, command string) string { return dir + "\x00" + command + "\x00" },
	},
	risk.PowerShell: {
		programs: []string{"pwsh", "powershell"},
		arguments: func(report string) []string {
			return []string{"-NoLogo", "-NoProfile", "-NonInteractive", "-Command", strings.Replace(powerShellScript, "REPORT", encode(report), 1)}
		},
		message: func(dir, command string) string { return encode(dir) + " " + encode(command) + " end\n" },
	},
}

func encode(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

func (l launcher) find(program string) (path string, err error) {
	if program != "" {
		l.programs = []string{program}
	}
	for _, name := range l.programs {
		if path, err = exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("shell: install %s, or set Program: %w", l.programs[0], err)
}

// environment also leaves out what bash would run or obey as a profile.
func environment(extra []string) []string {
	return append(slices.DeleteFunc(childenv.New("NO_COLOR=1", "TERM=dumb"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return strings.HasPrefix(name, "BASH_FUNC_") || slices.Contains([]string{"BASH_ENV", "SHELLOPTS", "BASHOPTS", "CDPATH"}, name)
	}), extra...)
}
