package console

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/harness/copilot"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/shell"
)

// ShellFlag declares -shell. Its value is zero, for this system's own, unless it is given.
func ShellFlag() *risk.Shell {
	language := new(risk.Shell)
	flag.Func("shell", "powershell or posix (default powershell on Windows, and posix elsewhere)", func(name string) error {
		return language.UnmarshalText([]byte(name))
	})
	return language
}

// NewCopilot returns a copilot that prints its commands' output and asks on standard input. Close its Shell.
func NewCopilot(model provider.Provider, language risk.Shell) (*copilot.Copilot, error) {
	sh, err := shell.New(&shell.Options{Language: language, Output: new(screen), Timeout: time.Hour}) // a person is there to press Ctrl-C
	return &copilot.Copilot{Provider: model, Shell: sh, Approve: confirm}, err
}

// screen prints a command's output, which may hold text from anywhere.
type screen struct{ partial []byte }

func (s *screen) Write(p []byte) (int, error) {
	all := append(s.partial, p...) //nolint:gocritic // the rest is copied back below
	whole := len(all)
	for start := max(whole-utf8.UTFMax+1, 0); start < whole; start++ {
		if !utf8.FullRune(all[start:]) { // a character's other bytes come next
			whole = start
		}
	}
	_, err := io.WriteString(os.Stdout, text.Printable(string(all[:whole])))
	s.partial = append(s.partial[:0], all[whole:]...)
	return len(p), err
}

func confirm(ctx context.Context, req tools.Request) (tools.Decision, error) {
	answer, err := ReadLine(ctx, fmt.Sprintf("The risk is %s. Run it in %s? (y/N) ", Level(req.Assessment.Level), Command(req.Assessment.Scope)))
	if errors.Is(err, io.EOF) {
		fmt.Fprintln(os.Stderr)
		err = nil
	}
	return tools.Decision{Allow: strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")}, err
}

// Suggest asks for a command and shows it.
func Suggest(ctx context.Context, pilot *copilot.Copilot, request string) (*copilot.Suggestion, error) {
	Note(Cyan, "Thinking...")
	s, err := pilot.Suggest(ctx, request)
	if err != nil {
		return nil, err
	}
	cli.Warn(s.Warnings)
	// The command comes last, so that nothing the model says can push it off the screen.
	fmt.Printf("\nExplanation: %s\n", Paint(Grey, OneLine(s.Explanation)))
	for _, other := range s.Alternatives {
		fmt.Printf("Alternative: %s [%s]\n", Paint(Grey, OneLine(other.Command)), Level(other.Risk))
	}
	fmt.Printf("Command:     %s\nRisk:        %s  %s\n", Command(s.Command), Level(s.Risk), Paint(Grey, OneLine(text.Excerpt(s.RiskReason, 300))))
	if len(s.Findings) > 1 || len(s.Findings) == 1 && s.Findings[0].Reason != s.RiskReason {
		Findings(s.Command, s.Findings[:min(len(s.Findings), 5)])
	}
	fmt.Println()
	return s, nil
}

// Execute takes a suggestion through the gate, and returns an error unless it ran and succeeded.
func Execute(ctx context.Context, pilot *copilot.Copilot, s *copilot.Suggestion) error {
	result, err := pilot.Execute(ctx, s)
	switch failed, exited := errors.AsType[*shell.ExitError](result.Err); {
	case ctx.Err() != nil:
		return errors.New("stopped")
	case err != nil:
		return err
	case exited: // its output has been shown
		return fmt.Errorf("the command ended with exit code %d", failed.Code)
	case result.Status == tools.Refused:
		return fmt.Errorf("skipped: %w", result.Err)
	default:
		return result.Err
	}
}
