package rules

import (
	"regexp"
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var textRules = []rule{
	{names: `cat tac head tail nl od hexdump hd strings cut paste join comm column colrm fold fmt pr rev unexpand base32 basenc zcat gzcat bzcat xzcat zstdcat lz4cat
		more zmore zless look tsort diff3 colordiff zdiff comp cmp`, shows: true},
	{names: "objdump nm", shows: true, with: options{"--plugin": runsCode}},
	{names: "fc", shows: true, then: func(c *call) {
		if c.at.shell == effect.POSIX { // it runs commands from the history
			c.does(runsCode)
		}
	}},
	{names: "wait", with: options{"-p": changes}},
	{names: "getopts", raw: true, then: func(c *call) { c.setsVariables(c.Args[min(1, len(c.Args)):]) }},
	{names: "echo tr seq yes true false : test [ expr factor numfmt sleep cal ncal bc clear tput exit return break continue shift figlet cowsay printf", then: printf, raw: true},
	{names: "read mapfile readarray", with: options{"-C": runsCode}, valued: "-p -d -n -t -u", then: func(c *call) { c.setsVariables(c.operands) }},
	{names: "expand", shows: true, then: func(c *call) {
		if c.at.shell != effect.POSIX { // on Windows it unpacks files
			c.does(writes)
		}
	}},
	{names: "less", shows: true, with: options{"-o -O --log-file --LOG-FILE": writes}, then: func(c *call) {
		if slices.ContainsFunc(c.operands, func(a effect.Arg) bool { return strings.HasPrefix(a.Text, "+") && strings.ContainsAny(a.Text, "!|vs") }) {
			c.does(runsCode)
		}
	}},
	{names: "bat batcat", shows: true, with: options{"--pager": runsCode, "--clear --build --generate-config-file": changes}},
	{names: "diff", shows: true, valued: "-x -X -I --exclude"},
	{names: "sdiff base64 iconv shuf", shows: true, with: options{"-o --output": writes, "--diff-program": runsCode}, valued: "-f -t -w -n"},
	{names: "sort", shows: true, with: options{"-o --output /o /output": writes, "--compress-program": runsCode}, valued: "-k -t -S -T -o", then: func(c *call) { c.savesAt("-o") }},
	{names: "uniq", shows: true, most: 1, beyond: writes, valued: "-f -s -w"},
	{names: "xxd", shows: true, most: 1, beyond: writes, valued: "-l -s -c -g -o"},
	{names: "xmllint", shows: true, style: words, with: options{"-o -output": writes, "-shell": interacts}, valued: "-xpath", then: fetches},
	{names: "grep egrep fgrep zgrep zegrep bzgrep xzgrep", valued: grepValued, then: grep, lenient: true},
	{names: "rg ag ack", valued: grepValued + " -g -t -T --glob --type", with: options{"--pre --pager --hostname-bin": runsCode}, then: grep},
	{names: "findstr", style: windows, then: grep, lenient: true},
	{names: "jq", valued: "-f --indent", then: jq, lenient: true},
	{names: "yq", with: options{"-i --inplace --in-place": overwrites, "-s --split-exp": writes}, valued: "-o -p -I", then: jq},
	{
		names: "sed gsed", valued: "-e --expression -f --file -l", only: true, then: sed, with: options{"-f --file": builds},
		switches: "-n -E -r -s -u -z --quiet --silent --regexp-extended --null-data --separate --posix --debug --sandbox",
	},
	{names: "awk gawk mawk nawk", valued: "-F -v -f -i --field-separator --assign", only: true, with: options{"-f --file": builds, "-i --include": overwrites}, then: awk},
	{names: "tmux screen", is: interacts, then: func(c *call) { c.guess(c.operands) }},
	{names: "vi vim nvim view nano pico emacs ed ex code notepad open xdg-open explorer mc", is: interacts},
	{names: "man info apropos whatis help", with: options{"-P --pager -H --html -C --config-file": runsCode, "-o --output": writes}},
}

const grepValued = "-e --regexp -f --file -m -A -B -C -d -D --exclude --exclude-dir"

func printf(c *call) {
	if c.label == "printf" && len(c.Args) > 0 && (strings.HasPrefix(c.Args[0].Text, "-v") || strings.Contains(c.Args[0].Text, "%n") || c.Args[0].Steerable && len(c.Args) > 1) {
		c.does(changes)
	}
}

func (c *call) setsVariables(names []effect.Arg) {
	for _, name := range names {
		if name.Text != "" {
			c.doesBy(setting(effect.Effect{Kind: effect.Set, Name: name.Text, Computed: name.Computed}), name.Text)
		}
	}
}

// programAndFiles splits the operands, whose first is the pattern or program unless an option gives it.
func (c *call) programAndFiles(option string) (program, files []effect.Arg) {
	for _, g := range c.given {
		if c.is(g, option) {
			program = append(program, g.value)
		}
	}
	if program != nil || len(c.operands) == 0 || c.has("-f --file") {
		return program, c.operands
	}
	return c.operands[:1], c.operands[1:]
}

func grep(c *call) {
	patterns, files := c.programAndFiles("-e --regexp /c")
	if c.label != "rg" && c.has("-L") || c.has("-l -c -q --files-with-matches --count --quiet --files /m") {
		return
	}
	if only, ok := c.value("-g --glob"); ok && !strings.HasPrefix(only.Text, "!") {
		files = append(slices.Clip(files), only)
	}
	c.showsFiles(files)
	c.searches(patterns, files)
}

func (c *call) searches(patterns, files []effect.Arg) {
	inLogs := len(files) > 0 && !slices.ContainsFunc(files, func(a effect.Arg) bool { return !isLog(a.Text) })
	if !inLogs && slices.ContainsFunc(patterns, func(a effect.Arg) bool { return searchesForSecrets(a.Text) }) {
		c.does(reveals)
	}
}

func isLog(path string) bool {
	return fragments{".log/", ".log.", "/log/", "/logs/"}.within("/" + strings.ReplaceAll(strings.ToLower(path), `\`, "/") + "/")
}

var jqEnvironment = regexp.MustCompile(`(?:^|[^.\w"/])(?:env|strenv|load|load_str)(?:$|[^\w:/])|\$ENV`)

func jq(c *call) {
	c.showsFiles(c.operands)
	if slices.ContainsFunc(c.operands, func(a effect.Arg) bool {
		return !strings.HasSuffix(a.Text, ".json") && jqEnvironment.MatchString(a.Text)
	}) {
		c.does(reveals)
	}
}

func sed(c *call) {
	scripts, files := c.programAndFiles("-e --expression")
	c.showsFiles(files)
	for _, a := range c.Args {
		letters, _, inPlace := strings.Cut(a.Text, "i")
		short := inPlace && strings.HasPrefix(letters, "-") && strings.Trim(letters, "-nErsuz") == "" && letters != "--"
		if long := strings.HasPrefix(a.Text, "--i"); short && len(a.Text) == len(letters)+1 || long && !strings.Contains(a.Text, "=") || short && strings.Trim(a.Text, "-nErsuzie") == "" {
			c.doesBy(overwrites, a.Text)
		}
	}
	c.ratePrograms(scripts, sedEffect)
}

func awk(c *call) {
	programs, files := c.programAndFiles("-e --source")
	c.showsFiles(files)
	if c.ratePrograms(programs, awkEffect); c.mentions(fragments{"/inet"}) {
		c.does(connects)
	}
}

func (c *call) ratePrograms(programs []effect.Arg, effectOf func(string) *outcome) {
	for _, program := range programs {
		if c.does(effectOf(program.Text)); program.Computed {
			c.does(steered)
		}
		if strings.HasPrefix(program.Text, "/") && !strings.HasSuffix(program.Text, "d") { // it picks lines, as grep does
			c.searches([]effect.Arg{program}, c.operands[min(1, len(c.operands)):min(8, len(c.operands))])
		}
	}
}
