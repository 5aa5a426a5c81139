package rules

import (
	"path"
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var (
	systemFolders    = setOf(`/bin/ /usr/bin/ /sbin/ /usr/sbin/ c:/windows/system32/ $env:windir/system32/ $env:systemroot/system32/`)
	programSuffixes  = setOf(".exe .com")
	scriptSuffixes   = setOf(".sh .bash .ps1 .psm1 .bat .cmd .vbs .js .py .pl .rb")
	untrustedFolders = fragmentsOf(`/tmp/ /temp/ :temp/ /downloads/ /dev/shm/ /dev/fd/ /dev/stdin <(`)
)

// resolve finds what a name may stand for, and rates each meaning.
func (c *call) resolve() {
	name, posix := strings.ToLower(c.Name), c.at.shell == effect.POSIX
	if !posix {
		name = strings.ReplaceAll(name, `\`, "/")
	}
	folder, name := path.Split(name)
	if c.at.shell == effect.PowerShell && isModule(folder) && strings.Contains(name, "-") {
		folder = ""
	}
	bare, suffix := folder == "", path.Ext(name)
	if programSuffixes[suffix] || suffix == ".cmd" && bare {
		name, bare = strings.TrimSuffix(name, suffix), false
	}
	owned := c.rateOwn()
	// ./ls is not ls, and neither is LS, but each may do as much harm.
	if !owned && (folder != "" && !systemFolders[folder] || posix && !strings.HasSuffix(c.Name, name) && suffix != ".exe") {
		owned = true
		c.runsFile(c.Name)
		c.guess(c.Args)
	}
	if bare && c.at.shell == effect.PowerShell && c.asCmdlet(name, owned) {
		return
	}
	if builtin := c.rater.cmdBuiltins.subs[name]; bare && c.at.shell == effect.Cmd && builtin != nil {
		c.apply(builtin)
		return
	}
	c.asProgram(name, owned)
}

func (c *call) asProgram(name string, owned bool) {
	c.Args = joinParameters(c.Args)
	family, _, _ := strings.Cut(name, ".")
	if n := c.rater.programs.subs[name]; n != nil {
		c.apply(n)
	} else if n := c.rater.programs.subs[family]; n != nil && (family == "mkfs" || family == "fsck" || family == "python3") {
		c.apply(n)
	} else if !owned {
		c.runsFile(c.Name)
		c.guess(c.Args)
	}
}

// runsFile rates a program or script that we know nothing of.
func (c *call) runsFile(name string) {
	lower := strings.ReplaceAll(strings.ToLower(name), `\`, "/")
	script := scriptSuffixes[path.Ext(lower)]
	switch {
	case untrustedFolders.within(lower) || strings.HasPrefix(lower, "//") || strings.Contains(lower, "://"):
		c.does(runsCode)
	case script:
		c.does(builds)
	default:
		c.does(unknown)
	}
	if script || strings.Contains(lower, "/") {
		c.rater.localRuns = append(c.rater.localRuns, finding(runsCode, name+", beside a download,", c.at.span(c.Span)))
	}
}

// guess raises an unknown command by the verb in its first words. It never lowers.
func (c *call) guess(args []effect.Arg) {
	for _, a := range args[:min(len(args), 4)] {
		if o := verbOutcome(strings.ToLower(a.Text)); o != nil && !strings.ContainsAny(a.Text, " \n") {
			c.label += " " + a.Text
			c.does(o)
			return
		}
	}
}

// verbs are those of command-line tools that mean harm wherever they stand.
var verbs = outcomesOf(options{
	"delete del remove rm rmi erase drop uninstall unregister deregister unpublish purge forget untag disassociate": deletes,
	"clear flush truncate empty": empties,
	"stop kill terminate disable deallocate suspend shutdown poweroff halt down deactivate pause seal": stops,
	"restart reboot redeploy failover drain cancel abort detach":                                       restarts,
	"reset reimage revert rollback regenerate rotate":                                                  overwrites,
	"grant revoke authorize":           permits,
	"destroy wipe nuke prune flushall": deletesMany,
})

var verbPrefixes = setOf("admin force graceful soft hard batch")

// verbOutcome also knows verbs such as delete-bucket and batch-delete.
func verbOutcome(word string) *outcome {
	head, rest, _ := strings.Cut(word, "-")
	o := verbs[head]
	if o == nil && verbPrefixes[head] {
		o = verbs[firstPart(rest)]
	}
	if batch := strings.Contains(word, "batch") || strings.HasSuffix(word, "-all") || strings.HasSuffix(word, "-recursive"); batch && (o == deletes || strings.HasPrefix(rest, "delete")) {
		return deletesMany
	}
	return o
}

// joinParameters gives a program -a:b as PowerShell does.
func joinParameters(args []effect.Arg) []effect.Arg {
	if !slices.ContainsFunc(args, func(a effect.Arg) bool { return a.Joined }) {
		return args
	}
	var joined []effect.Arg
	for _, a := range args {
		if a.Joined {
			option := joined[len(joined)-1]
			a.Text, a.Start, a.Joined, joined = option.Text+":"+a.Text, option.Start, false, joined[:len(joined)-1]
		}
		joined = append(joined, a)
	}
	return joined
}
