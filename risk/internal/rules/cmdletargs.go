package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

// namesEnvironment reports the env: drive, unless it is one variable that is no secret.
func namesEnvironment(a effect.Arg) bool {
	path := strings.ToLower(a.Text)
	name, ok := strings.CutPrefix(strings.TrimPrefix(strings.Replace(path, "environment::", "env:", 1), `microsoft.powershell.core\`), "env:")
	name = strings.Trim(name, `\/`)
	return ok && (name == "" || a.Glob || a.Computed || isSecretVariable(name))
}

func selectString(c *call) {
	pattern, named := c.value("-pattern")
	files := slices.DeleteFunc(slices.Clone(c.operands), func(a effect.Arg) bool { return named && a.Span == pattern.Span })
	if path, ok := c.value("-path -literalpath"); !named && len(files) > 0 {
		at := 0
		if ok && len(files) > 1 && files[0].Span == path.Span {
			at = len(files) - 1
		}
		pattern = files[at]
		files = slices.Delete(files, at, at+1)
	}
	if c.given = nil; !c.mentionsExactly("-Quiet") {
		c.showsFiles(files)
		c.searches([]effect.Arg{pattern}, files)
	}
}

var (
	cmdletSwitches = setOf("-force -recurse -wait -nonewwindow -passthru -append -noclobber -nonewline -notypeinformation -verbose -debug -whatif -confirm -asjob -usenewrunspace")
	commonAliases  = setOf("-ea -ev -ov -pv -wa -wv")
)

// positional returns the arguments that are not the values of parameters, unless of
// those named in also. A very short parameter may be a switch, so what follows it counts.
func (c *call) positional(also string) (args []effect.Arg) {
	before := ""
	for _, a := range c.Args {
		afterSwitch := !a.Joined && (cmdletSwitches[before] || len(before) <= len("-abc") && !commonAliases[before])
		if a.Parameter {
			before = strings.ToLower(a.Text)
			continue
		}
		if afterSwitch || c.is(given{name: before}, also) {
			args = append(args, a)
		}
		before = ""
	}
	return args
}

// forEach rates the form that names a member, which may be a method.
func forEach(c *call) {
	if c.has("-argumentlist -args") {
		c.does(unknown)
	}
	for _, a := range c.positional("-process -begin -end -parallel -remainingscripts -membername") {
		switch {
		case a.Block:
		case a.Computed || a.Glob:
			c.does(runsCode)
		default:
			c.doesBy(memberOutcome(a.Text), a.Text)
		}
	}
}

func runsBlock(c *call) {
	if block, named := c.value("-scriptblock -command"); named && !block.Block || !slices.ContainsFunc(c.operands, func(a effect.Arg) bool { return a.Block }) {
		c.does(runsCode)
	}
}

// path returns the file that a cmdlet names.
func (c *call) path() string {
	if path, ok := c.value("-path -literalpath -filepath"); ok {
		return path.Text
	}
	if args := c.positional(""); len(args) > 0 {
		return args[0].Text
	}
	return ""
}

func savesTo(c *call) {
	kind := appendsIf(c.has("-append -noclobber") || c.label == "Add-Content")
	if value, ok := c.value("-value"); c.label == "Set-Content" && (ok && (value.Text == "" || strings.EqualFold(value.Text, "$null")) || len(c.operands) == 2 && (c.operand(1) == "" || c.operand(1) == "$null")) {
		kind = effect.Truncate
	}
	if c.writesTo(c.path(), kind); kind == effect.Write && c.has("-force") {
		c.does(overwrites)
	}
}

func newItem(c *call) {
	switch path := strings.ToLower(c.path()); {
	case strings.HasPrefix(path, "function:"), strings.HasPrefix(path, "alias:"):
		c.does(redefines)
	case strings.HasPrefix(path, "wsman:"):
		c.does(weakens)
	case c.has("-force") && c.label == "New-Item" && !c.mentions(fragments{"dir", "hk", "link", "junction"}):
		c.does(overwrites)
	}
}

func newObject(c *call) {
	name, named := c.value("-typename")
	if !named && len(c.Args) > 0 {
		name = c.Args[0]
	}
	c.doesBy(constructing(name.Text, name.Computed || name.Parameter || c.has("-comobject")), name.Text)
	if kind := typeName(name.Text); (c.has("-property") || c.doubtful) && kind != "psobject" && kind != "pscustomobject" { // it also calls methods
		c.doesBy(runsCode, "-Property")
	}
}

func importModule(c *call) {
	for _, a := range c.operands {
		if name := strings.ToLower(a.Text); a.Computed || !isModule(name+"/") && !moduleArguments[name] {
			c.runsFile(a.Text)
		}
	}
	if c.Piped || c.has("-prefix") {
		c.does(unknown)
	}
}

var moduleArguments = setOf("stop silentlycontinue")

func startProcess(c *call) {
	program := c.path()
	if program == "" {
		return
	}
	command := []effect.Arg{{Span: c.Span, Text: program, Computed: strings.HasPrefix(program, "$") && !strings.ContainsAny(program, `/\`)}}
	listed := true
	for _, a := range c.Args {
		switch {
		case a.Parameter:
			listed = cmdletSwitches[strings.ToLower(a.Text)] || effect.Shortens(strings.ToLower(a.Text), "-argumentlist") || strings.EqualFold(a.Text, "-args")
		case a.Text == program:
			listed = true
		case listed:
			for word := range strings.FieldsSeq(a.Text) {
				command = append(command, effect.Arg{Span: a.Span, Text: strings.Trim(word, `"`), Computed: a.Computed})
			}
		}
	}
	if !strings.Contains(program, "://") {
		c.runs(command)
	}
}
