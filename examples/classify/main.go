// Classify explains the risk of a command. It needs no model, and runs nothing.
//
//	classify [-shell powershell|posix] command
//
// With no command, it reads one from standard input.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/examples/internal/console"
	"github.com/reins/reins/risk"
)

func main() {
	language := console.ShellFlag()
	cli.Run(func(context.Context) error {
		command := strings.Join(flag.Args(), " ")
		if flag.NArg() == 0 {
			read, err := io.ReadAll(io.LimitReader(os.Stdin, risk.MaxCommand+1))
			if command = string(read); err != nil {
				return err
			}
		}
		if runtime.GOOS == "windows" {
			*language = cmp.Or(*language, risk.PowerShell)
		}
		rated := risk.Classify(cmp.Or(*language, risk.POSIX), command)
		if fmt.Println(console.Level(rated.Level)); len(rated.Findings) == 0 {
			fmt.Println("  Every part of it is known only to read.")
		}
		console.Findings(command, rated.Findings)
		return nil
	})
}
