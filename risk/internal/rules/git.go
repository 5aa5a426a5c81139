package rules

import (
	"slices"
	"strings"
)

// gitPrints are the options with which git's readers write files or run programs.
var gitPrints = options{"--output": writes, "--ext-diff --open-files-in-pager": runsCode}

var gitRules = []rule{
	{names: "git", valued: "-C -c --git-dir --work-tree", only: true, with: options{"--exec-path --config-env": runsCode}, switches: "--no-pager -P --no-optional-locks --bare -v", then: gitSettings},
	{under: "git", names: `status ls-files ls-tree rev-parse describe merge-base name-rev show-ref show-branch for-each-ref count-objects check-ignore check-attr cherry
		verify-commit verify-tag version var`},
	{under: "git", names: "symbolic-ref", most: 1, beyond: changes, only: true, switches: "--short -q"},
	{under: "git", names: "log shortlog whatchanged rev-list range-diff diff-tree diff-index diff-files", with: gitPrints, local: true, then: showsPatches},
	{under: "git", names: "show diff blame annotate cat-file", with: gitPrints, shows: true},
	{under: "git", names: "grep", with: options{"-O --open-files-in-pager": runsCode}, valued: grepValued, local: true, then: grep},
	{under: "git", names: "fsck", with: options{"--lost-found": writes}},
	{under: "git", names: "ls-remote", with: options{"-u --upload-pack --exec": runsCode}, then: namesRemote},
	{under: "git", names: `commit fetch pull clone init merge cherry-pick revert am format-patch archive bisect gc repack sparse-checkout bundle`, is: changes},
	{
		under: "git", names: "branch", beyond: changes, only: true, valued: "--sort --format --points-at",
		reads: "-l --list --contains --no-contains --merged --no-merged", switches: "-a -r -v -i --all --remotes --verbose --show-current --color --no-color --column",
		with: options{"-d -D --delete": deletes, "-f --force -M -C": overwrites},
	},
	{
		under: "git", names: "tag", beyond: changes, only: true, valued: "--sort --format -m", with: options{"-d --delete": deletes, "-f --force": overwrites},
		reads: "-l --list -n --contains --no-contains --merged --no-merged --points-at -v --verify", switches: "-0 -1 -2 -3 -4 -5 -6 -7 -8 -9 -i --column",
	},
	{
		under: "git", names: "config", only: true, reads: "-l --list --get --get-all --get-regexp", valued: "-f --file",
		switches: "--global --system --local --show-origin --show-scope --name-only --bool", then: func(c *call) {
			if c.operand(0) == "edit" || len(c.operands) > 1 && c.operand(0) != "get" && !c.has("--get --get-all --get-regexp") {
				c.does(changes)
			}
			if c.mentions(secretWords) || slices.ContainsFunc(c.Args, namesSecret) {
				c.does(reveals)
			}
		},
	},
	{under: "git", names: "remote", switches: "-v --verbose"},
	{under: "git remote", names: "show get-url", then: namesRemote},
	{under: "git", names: "stash", is: changes, valued: "-m"},
	{under: "git stash", names: "list show", with: gitPrints, shows: true},
	{under: "git stash", names: "drop", is: deletes},
	{under: "git stash", names: "clear", is: deletesMany},
	{under: "git", names: "reflog", open: true, with: gitPrints},
	{under: "git reflog", names: "expire", is: deletesMany},
	{under: "git reflog", names: "delete drop write", is: deletes},
	{under: "git worktree|notes", names: "list show"},
	{under: "git submodule", names: "status summary"},
	{under: "git submodule", names: "deinit", is: deletes},
	{under: "git submodule", names: "foreach", wraps: 1, switches: "--recursive", then: func(c *call) { c.runsPOSIX(c.operands...) }},
	{under: "git lfs", names: "ls-files status env"},
	{under: "git", names: "checkout", is: changes, valued: "-b", with: options{"-f --force -B --ours --theirs -p --patch": overwrites}, then: func(c *call) {
		if len(c.operands) > 1 || c.operand(0) == "." || sourceEndings.end(c.operand(0)) || c.mentionsExactly("--") {
			c.does(overwrites)
		}
	}},
	{under: "git", names: "switch", is: changes, valued: "-c", with: options{"-f --force --discard-changes -C": overwrites}},
	{under: "git", names: "restore", is: changes, then: func(c *call) {
		if !c.has("-S --staged") || c.has("-W --worktree") {
			c.does(overwrites)
		}
	}},
	{under: "git", names: "reset", is: changes, with: options{"--hard --merge": overwrites}},
	{under: "git", names: "rebase", is: changes, with: options{"-x --exec": runsCode}},
	{under: "git", names: "rm", is: deletes, with: options{"-r": deletesMany}, preview: "-n --dry-run"},
	{under: "git", names: "clean prune", is: deletesMany, preview: "-n --dry-run", valued: "-e --exclude", switches: "-d -f -x -X -q --force"},
	{under: "git", names: "push", is: connects, valued: "-o", with: options{"-f --force --force-with-lease": overwrites, "-d --delete": deletes, "--mirror --prune": deletesMany}, then: func(c *call) {
		for i := range c.operands {
			if refspec := c.operand(i); strings.HasPrefix(refspec, "+") || strings.HasPrefix(refspec, ":") {
				c.does(overwrites)
			}
		}
	}},
	{under: "git", names: "apply", is: changes, reads: "--check --stat --numstat --summary", switches: "-v", only: true},
	{under: "git", names: "add mv checkout-index", is: changes, preview: "-n --dry-run", with: options{"-i -p -e": interacts}},
	{under: "git", names: "filter-branch filter-repo", is: destroys},
	{under: "git", names: "update-ref", is: overwrites},
	{under: "git", names: "credential", is: reveals},

	{names: "gh glab", global: true, valued: "-R --repo", with: options{"-w --web": interacts, "--delete-branch": deletes, "--visibility": permits}},
	{under: "gh|glab pr|mr|issue|repo|run|workflow|release|gist|label|secret|variable|cache|project|extension", names: "list view status diff checks watch"},
	{under: "gh|glab", names: "status version"},
	{under: "gh search", names: "repos issues prs code commits"},
	{under: "gh|glab auth", names: "status", with: options{"-t --show-token": reveals}},
	{under: "gh|glab auth", names: "token", is: reveals},
	{under: "gh|glab repo", names: "delete", is: destroys},
	{under: "gh|glab", names: "api", is: connects, valued: "-X --method", then: func(c *call) {
		method, _ := c.value("-X --method")
		c.requests(method)
	}},
}

var sourceEndings = fragmentsOf(".go .py .js .ts .cs .c .h .java .rs .md .txt .json .yaml .yml .sh .ps1 .tf /")

func namesRemote(c *call) {
	if strings.ContainsAny(c.operand(0), ":/") {
		c.does(connects)
	}
}

func showsPatches(c *call) {
	if c.has("-p -u --patch -L") {
		c.showsFiles(c.operands)
	}
}

var plainGitSettings = fragmentsOf("color. user.name= user.email= core.quotepath= core.autocrlf= advice. log.date=")

// gitSettings rates -c, since many settings name a program to run.
func gitSettings(c *call) {
	for _, g := range c.given {
		if setting := strings.ToLower(g.value.Text); g.name == "-c" && !plainGitSettings.begin(setting) && setting != "core.pager=cat" {
			c.doesBy(runsCode, "-c "+g.value.Text)
		}
	}
}
