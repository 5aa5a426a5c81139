package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var fileRules = []rule{
	{names: `ls dir vdir eza exa lsd stat du df pwd cd pushd popd dirs basename dirname realpath readlink namei pathchk b3sum cksum sum md5 md5sum sha1sum sha224sum
		sha256sum sha384sum sha512sum shasum b2sum getfacl getfattr lsattr getcap mountpoint locate plocate mlocate mdfind mdls which whereis where type filefrag
		zipinfo lsof duf dust pdfinfo readelf size otool`},
	{names: "identify", style: words, with: options{"-write": writes}, then: fetches},
	{names: "file", with: options{"-C --compile": writes}, valued: "-m -f -F -e -P", then: func(c *call) { c.quotesFile("-f --files-from") }},
	{names: "wc", lenient: true, then: func(c *call) { c.quotesFile("--files0-from") }},
	{names: "tree", with: options{"-o -R": writes}, valued: "-L -P -I -H -T"},
	{names: "find", then: find, raw: true},
	{names: "fd fdfind", with: options{"-x --exec -X --exec-batch": runsCode}, valued: "-e -t -d -E -S"},

	{names: "mkdir md touch mktemp mkfifo mknod fallocate split csplit patch dos2unix unix2dos sync rename updatedb", is: changes},
	{names: "ln link", is: changes, with: options{"-f --force": overwrites}},
	{names: "cp install", is: changes, with: options{"-f --force --remove-destination": overwrites}, valued: "-t -m -o -g -S", then: copies},
	{names: "mv", is: changes, with: options{"-f --force": overwrites}, valued: "-t -S", then: copies},
	{names: "tee sponge", switches: "-a --append -i", then: func(c *call) {
		kind := appendsIf(c.has("-a --append"))
		for _, file := range c.operands {
			c.writesTo(file.Text, kind)
		}
	}},
	{names: "rm srm", is: deletes, with: options{"-r -R --recursive --no-preserve-root": deletesMany}},
	{names: "rmdir unlink trash trash-put gio", is: deletes},
	{names: "shred wipe", is: deletes, then: onDisks},
	{names: "truncate", is: empties},
	{names: "dd", then: func(c *call) {
		for _, a := range c.operands {
			switch key, file, _ := strings.Cut(a.Text, "="); key {
			case "of":
				c.writesTo(file, effect.Write)
			case "if":
				c.showsFiles([]effect.Arg{a})
			}
		}
	}},
	{names: "chmod chown chgrp setfacl chattr setcap chcon restorecon setfattr chflags", is: permits, then: func(c *call) {
		if c.has("-R --recursive") && systemRoots[c.operand(len(c.operands)-1)] {
			c.does(destroys)
		}
	}},

	{names: "tar bsdtar", then: tar, raw: true},
	{names: "unzip", is: writes, reads: "-l -t -v -Z -p", with: options{"-o": overwrites, "-T -d": writes}, switches: "-q", valued: "-P -d", shows: true},
	{names: "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd pigz lz4", is: changes, reads: "-l --list -t --test -c --stdout", switches: "-d -k -v -q", only: true, valued: "-S", shows: true},
	{names: "zip", is: writes, with: options{"-m --move -d --delete": deletes}},

	{under: "7z|7za|unrar", names: "l t"},
	{under: "7z|7za|unrar", names: "a x e u", is: writes},
	{under: "7z|7za|unrar", names: "d", is: deletes},
	{
		names: "rsync", is: changes, preview: "-n --dry-run --list-only", valued: "-e -f -T -B -M --exclude --include --filter",
		switches: "-a -v -z -h -r -i -P -c -u -l -t -p -H -A -X --progress --stats --itemize-changes --archive --verbose",
		with: options{
			"--delete --del --delete-before --delete-during --delete-after --delete-delay --delete-excluded --remove-source-files": deletesMany,
			"-e --rsh --rsync-path -M --remote-option": builds, "--log-file --write-batch --only-write-batch": writes,
		},
	},
}

var systemRoots = setOf("/ /* /etc /usr /var /home /bin /boot /lib")

func appendsIf(appends bool) effect.Kind {
	if appends {
		return effect.Append
	}
	return effect.Write
}

func copies(c *call) {
	switch target := c.operand(len(c.operands) - 1); {
	case target == "/dev/null":
		c.does(deletes)
	case c.operand(0) == "/dev/null":
		c.does(empties)
	case target == "/etc/":
		c.does(overwrites)
	case !c.has("-n --no-clobber -t") && !strings.HasSuffix(target, "/") && !backupNames.within(target) && !strings.Contains(target, "/usr/local/"):
		c.writesTo(target, effect.Write)
	}
}

var backupNames = fragmentsOf(".bak .orig .old backup")

func onDisks(c *call) {
	if slices.ContainsFunc(c.operands, func(a effect.Arg) bool { return disks.begin(a.Text) }) {
		c.does(destroys)
	}
}

// findValued are the tests and actions whose next argument is their value.
var findValued = setOf(`-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -type -xtype -size -perm -user -group -uid -gid -newer -newermt -anewer
	-cnewer -mtime -atime -ctime -mmin -amin -cmin -maxdepth -mindepth -printf -links -inum -samefile -fstype -regextype`)

func find(c *call) {
	if c.at.shell != effect.POSIX && len(c.Args) > 0 && c.Args[0].Text != "." { // on Windows it prints lines
		c.showsFiles(c.Args)
		c.searches(c.Args, nil)
	}
	for i := 0; i < len(c.Args); i++ {
		switch a := c.Args[i]; a.Text {
		case "-delete":
			c.doesBy(deletesMany, a.Text)
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			c.doesBy(writes, a.Text)
		case "-exec", "-execdir", "-ok", "-okdir":
			start := i + 1
			for i = start; i < len(c.Args) && c.Args[i].Text != ";" && (c.Args[i].Text != "+" || c.Args[i-1].Text != "{}"); i++ {
				if c.Args[i].Steerable { // it could end the command early
					c.does(steered)
				}
			}
			c.runsForEach(c.Args[start:i], "{}", false)
		default:
			if a.Steerable {
				c.does(steered)
			}
			if findValued[a.Text] && i+1 < len(c.Args) && (!c.Args[i+1].Splits || !c.Args[i+1].Steerable) && !strings.HasPrefix(c.Args[i+1].Text, "-") {
				i++
			}
		}
	}
}

// runsForEach rates a command that gets names in place of a placeholder.
func (c *call) runsForEach(command []effect.Arg, placeholder string, steerable bool) {
	command = slices.Clone(command)
	for i, a := range command {
		if strings.Contains(a.Text, placeholder) {
			command[i].Computed, command[i].Steerable = true, a.Steerable || steerable && strings.HasPrefix(a.Text, placeholder)
		}
	}
	each := *c
	each.Repeated = true
	each.runs(command)
}

var (
	tarRunsCode = fragmentsOf("--to-c --use --checkpoint-a --rsh --rmt --info-s --new-v")
	tarPlain    = setOf("--list --file --verbose --gzip --bzip2 --xz --zstd --wildcards --exclude --force-local --full-time --strip-components --numeric-owner --diff --compare")
)

// tar has its own rule because its first argument is options even with no dash.
func tar(c *call) {
	lists, shows := false, false
	for i, a := range c.Args {
		name, _, _ := strings.Cut(a.Text, "=")
		long, letters := strings.HasPrefix(name, "--"), i == 0 || strings.HasPrefix(name, "-")
		switch {
		case a.Steerable && (a.Splits || i == 0 || !strings.HasSuffix(c.Args[i-1].Text, "f")):
			c.does(steered)
		case tarRunsCode.begin(name) || !long && letters && strings.ContainsAny(name, "IF"):
			c.doesBy(runsCode, name)
		case strings.HasPrefix(name, "--rem"):
			c.doesBy(deletesMany, name)
		case strings.HasPrefix(name, "--del") && !strings.HasPrefix(name, "--delay"):
			c.doesBy(deletes, name)
		case strings.HasPrefix(name, "--overw"):
			c.doesBy(overwrites, name)
		case !long && letters && strings.Contains(name, "O") && strings.Trim(name, "-xOvfzjJa") == "":
			lists, shows = true, true
		case long && !tarPlain[name], !long && letters && strings.Trim(name, "-tdvfzjJa") != "":
			c.doesBy(writes, name)
		case letters && !a.Computed:
			lists = lists || name == "--list" || name == "--diff" || name == "--compare" || !long && strings.ContainsAny(name, "td")
		}
	}
	if shows {
		c.showsFiles(c.Args)
	}
	if !lists {
		c.does(writes)
	}
}
