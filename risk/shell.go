package risk

import (
	"fmt"
	"strings"

	"github.com/reins/reins/internal/text"
)

// Shell is the language of a command. The zero Shell is invalid.
type Shell int

// The shells.
const (
	PowerShell Shell = iota + 1 // PowerShell 7, or Windows PowerShell
	POSIX                       // bash
)

var shellNames = map[string]Shell{"powershell": PowerShell, "pwsh": PowerShell, "posix": POSIX, "bash": POSIX, "sh": POSIX}

// String returns "powershell" or "posix".
func (s Shell) String() string {
	switch s {
	case PowerShell:
		return "powershell"
	case POSIX:
		return "posix"
	default:
		return fmt.Sprintf("Shell(%d)", int(s))
	}
}

// MarshalText returns the shell's name.
func (s Shell) MarshalText() ([]byte, error) {
	if shellNames[s.String()] == 0 {
		return nil, fmt.Errorf("risk: invalid %v", s)
	}
	return []byte(s.String()), nil
}

// UnmarshalText reads a shell's name, or "pwsh", "bash" or "sh", in any letter case.
func (s *Shell) UnmarshalText(name []byte) error {
	shell, ok := shellNames[strings.ToLower(text.Trim(string(name)))]
	if !ok {
		return fmt.Errorf("risk: unknown shell %q: use powershell or posix", name)
	}
	*s = shell
	return nil
}
