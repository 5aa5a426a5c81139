package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var wrapperRules = []rule{
	{
		names: "sudo doas gsudo", wraps: 1, valued: "-u -g -p -D --user --group", with: options{"-e --edit": interacts},
		switches: "-E -H -n -S -k -K -v -l -b -i -s --login --shell --preserve-env --non-interactive --list", then: sudo,
	},
	{names: "env", wraps: 1, valued: "-u --unset -C --chdir -S --split-string", switches: "-i -0 --ignore-environment", with: options{"-S --split-string": runsCode}, then: env},
	{names: "nice ionice stdbuf setsid unbuffer busybox builtin exec caffeinate", wraps: 1, valued: "-n -c -i -o -e --adjustment", switches: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9"},
	{names: "nohup pkexec strace ltrace fakeroot unshare nsenter systemd-run", is: changes, wraps: 1, valued: "-o -e -p -t -u"},
	{names: "flock chroot taskset chrt", is: changes, wraps: 2, valued: "-w"},
	{names: "sshpass", is: unknown, wraps: 1, valued: "-p -f"},
	{names: "time", wraps: 1, valued: "-f -o --format", switches: "-p -v -l --verbose", with: options{"-o --output": writes}},
	{names: "timeout gtimeout", wraps: 2, valued: "-s -k --signal --kill-after /t", switches: "--preserve-status --foreground -v /nobreak"},
	{names: "command", wraps: 1, switches: "-p -v -V", then: func(c *call) {
		if !c.has("-v -V") {
			c.runs(c.wrapped())
		}
	}},
	{
		names: "xargs", wraps: 1, then: xargs, valued: "-n -P -L -I -J -d -s -E -a --max-args --max-procs --delimiter --arg-file",
		joined: "-i -l", switches: "-0 -r -t -p -x --null --no-run-if-empty --verbose --replace",
	},
	{names: "parallel", is: unknown, wraps: 1, valued: "-j -n", then: xargs},
	{names: "watch", wraps: 1, valued: "-n --interval", switches: "-d -t -c -b -e -g -p --differences --color", then: func(c *call) { c.runsScript(effect.POSIX, c.operands...) }},
	{names: "eval", raw: true, then: func(c *call) {
		c.does(runsCode)
		c.runsScript(effect.POSIX, c.Args...)
	}},
	{names: "trap alias hash enable bind complete", beyond: redefines, with: options{"-p -f -x": redefines}},
	{names: "source .", raw: true, then: func(c *call) { c.interprets(c.Args) }},
	{names: "sh bash dash zsh ksh ash", wraps: 1, valued: "-o -O", switches: "-c -e -u -x -v -l -s -n --login --noprofile --norc", then: shell},
	{names: "su runuser", is: unknown, valued: "-c --command -s -u -g", then: func(c *call) {
		if script, ok := c.value("-c --command"); ok {
			c.runsScript(effect.POSIX, script)
		}
	}},
	{
		names: "ssh", wraps: 2, then: ssh, valued: "-p -i -l -o -J -F -E -L -R -D -W -b -c -m -S -O -w",
		switches: "-t -T -q -v -n -C -4 -6 -x -V", with: options{"-L -R -D -W -w -O": connects, "-F": builds, "-E": writes},
	},
	{names: "pwsh powershell", style: windows, raw: true, then: pwsh},
	{names: "cmd", style: windows, raw: true, then: cmd},
	{names: "wsl", wraps: 1, valued: "-d -u --distribution --user --cd", switches: "-e --exec -l -v -o -q --list --verbose --status --running --online --all", then: wsl,
		with: options{"--unregister": destroys, "--shutdown -t --terminate": stops}},
	{
		names: "python python2 python3 py perl ruby node deno bun php lua rscript osascript java cscript wscript fish csh tcsh expect", wraps: 1, then: interpreter,
		valued: "-c -e -E -m -r --eval -W", switches: "-V -v -u -n -p -l -a -w",
	},
	{names: "mshta rundll32 regsvr32 psexec installutil", is: runsCode, style: windows},
}

func sudo(c *call) {
	switch {
	case c.has("-l --list"):
	case c.has("-i -s --login --shell") && len(c.operands) == 0:
		c.does(interacts)
	case c.has("-i -s --login --shell") && c.mentions(fragments{"$"}): // its shell expands them
		c.does(steered)
		fallthrough
	default:
		c.runs(c.afterAssignments(c.operands))
	}
}

func env(c *call) {
	if command := c.afterAssignments(c.operands); len(command) > 0 {
		c.runs(command)
	} else {
		c.does(reveals)
	}
}

func (c *call) afterAssignments(args []effect.Arg) []effect.Arg {
	for ; len(args) > 0; args = args[1:] {
		name, value, found := strings.Cut(args[0].Text, "=")
		if !found || name == "" {
			break
		}
		if args[0].Steerable {
			c.does(steered)
		}
		c.rater.sets = with(c.rater.sets, name, true)
		c.doesBy(setting(effect.Effect{Kind: effect.Setenv, Name: name, Args: []effect.Arg{{Text: value}}}), name)
	}
	return args
}

func xargs(c *call) {
	if file, ok := c.value("-a --arg-file"); ok {
		c.rater.prints(c.label, file, c.at.span(c.Span))
	}
	if len(c.operands) == 0 {
		return
	}
	placeholder, replaces := c.value("-I -J -i --replace")
	if placeholder.Text == "" {
		placeholder.Text = "{}"
	}
	command := c.operands
	if !replaces {
		command = append(slices.Clip(command), effect.Arg{Span: effect.Span{Start: c.End, End: c.End}, Text: "$input", Computed: true, Steerable: true, Splits: true})
	}
	c.runsForEach(command, placeholder.Text, true)
}

func shell(c *call) {
	switch {
	case c.has("-n") && !c.has("-c"):
	case c.has("-c") && len(c.operands) > 0:
		if c.label == "zsh" || c.label == "ksh" { // they have syntax of their own, in which bash sees only text
			c.does(unknown)
		}
		c.runsScript(effect.POSIX, c.operands[0])
	case c.has("-s"):
		c.does(runsCode)
	default:
		c.interprets(c.operands)
	}
}

// interprets rates an interpreter that is given a file, or else reads its input.
func (c *call) interprets(args []effect.Arg) {
	switch {
	case len(args) == 0 && !c.Piped && !c.Repeated:
		c.does(interacts)
	case len(args) == 0 || args[0].Text == "-" || args[0].Steerable:
		c.does(runsCode)
	default:
		c.runsFile(args[0].Text)
	}
}

func interpreter(c *call) {
	module, hasModule := c.value("-m")
	switch {
	case len(c.Args) == 1 && c.has("-V -v"):
	case hasModule && module.Text == "pip" && len(c.Args) > 1 && c.Args[1].Text == "pip":
		c.runs(c.Args[1:])
	case hasModule && module.Text == "json.tool" && len(c.operands) < 2 && len(c.given) == 1:
		c.showsFiles(c.operands)
	case hasModule:
		c.does(builds)
	case c.has("-c -e -E -r --eval") || c.label == "node" && c.has("-p"):
		c.does(runsCode)
	default:
		c.interprets(c.operands)
	}
}

var plainSSHOptions = fragmentsOf("connecttimeout batchmode serveralive loglevel user port identit stricthostkeychecking passwordauthentication preferredauth")

func ssh(c *call) {
	for _, g := range c.given {
		switch setting := strings.ToLower(g.value.Text); {
		case g.name != "-o" || plainSSHOptions.begin(setting) && !strings.HasPrefix(setting, "userknown"):
		case strings.Contains(setting, "command"):
			c.doesBy(runsCode, "-o "+g.value.Text)
		default:
			c.doesBy(unknown, "-o "+g.value.Text)
		}
	}
	switch {
	case c.has("-V"):
	case len(c.operands) < 2:
		c.interprets(nil)
	case c.Piped: // what it is fed goes to the other machine
		c.does(connects)
		fallthrough
	default:
		c.runsScript(effect.POSIX, c.wrapped()...)
	}
}

func wsl(c *call) {
	if c.runsPOSIX(c.operands...); len(c.operands) == 0 && !c.has("-l --list --status --unregister --shutdown -t --terminate") {
		c.interprets(nil)
	}
}

var (
	pwshSwitches = setOf("nop noprofile nol nologo noni noninteractive sta mta noexit v version")
	pwshValued   = setOf("ep ex exec executionpolicy w windowstyle wd workingdirectory o of outputformat")
)

func pwsh(c *call) {
	for args := c.Args; len(args) > 0; args = args[1:] {
		name := strings.ToLower(strings.TrimLeft(args[0].Text, "-/"))
		switch option := len(name) < len(args[0].Text) && !strings.Contains(name, "/"); {
		case !option && c.label == "powershell" && !strings.HasSuffix(name, ".ps1"):
			c.pwshCommand(args)
			return
		case !option || name == "":
			c.interprets(args)
			return
		case effect.Shortens(name, "command"):
			c.pwshCommand(args[1:])
			return
		case effect.Shortens(name, "file"):
			c.interprets(args[1:])
			return
		case pwshValued[name] && len(args) > 1:
			args = args[1:]
		case !pwshSwitches[name]: // -EncodedCommand among them
			c.doesBy(runsCode, args[0].Text)
			return
		case name[0] == 'v' && len(c.Args) == 1:
			return
		}
	}
	c.interprets(nil)
}

func (c *call) pwshCommand(args []effect.Arg) {
	switch {
	case len(args) == 0 || args[0].Text == "-":
		c.does(runsCode)
	case args[0].Block: // the reader has listed its effects
	case c.at.shell == effect.PowerShell && slices.ContainsFunc(args, func(a effect.Arg) bool { return strings.Contains(a.Text, `"`) }):
		// Windows PowerShell passes quotes on unescaped, and the program may then lose them.
		c.runsScript(effect.PowerShell, withoutQuotes(args)...)
		fallthrough
	default:
		c.runsScript(effect.PowerShell, joinParameters(args)...)
	}
}

func withoutQuotes(args []effect.Arg) []effect.Arg {
	args = slices.Clone(args)
	for i := range args {
		args[i].Text = strings.ReplaceAll(args[i].Text, `"`, "")
	}
	return args
}

func cmd(c *call) {
	for i, a := range c.Args {
		switch name := strings.ToLower(a.Text); {
		case strings.HasPrefix(name, "/c"), strings.HasPrefix(name, "/k"), strings.HasPrefix(name, "/r"):
			a.Text = a.Text[len("/c"):]
			script := append([]effect.Arg{a}, c.Args[i+1:]...)
			c.runsScript(effect.Cmd, script...)
			if slices.ContainsFunc(script, func(a effect.Arg) bool { return strings.HasPrefix(a.Text, `"`) }) { // cmd may strip them
				c.runsScript(effect.Cmd, withoutQuotes(script)...)
			}
			return
		case name != "/d" && name != "/s" && name != "/q" && name != "/u":
			c.doesBy(runsCode, a.Text)
		}
	}
	c.interprets(nil)
}
