package rules

var packageRules = []rule{
	{names: "apt apt-get aptitude apt-cache apt-mark", global: true, switches: "-y -q --yes --installed --upgradable --purge", valued: "-o -c -t",
		preview: "-s --simulate --dry-run --just-print", with: options{"-o --option -c --config-file": builds}},
	{under: "apt|apt-get|aptitude|apt-cache|apt-mark", names: "list search show showpkg policy depends rdepends madison stats pkgnames showhold showmanual showauto why check"},
	{under: "apt|apt-get|aptitude", names: "install reinstall upgrade full-upgrade dist-upgrade", is: installs},
	{under: "apt|apt-get|aptitude", names: "remove purge autoremove autopurge", is: uninstalls},
	{under: "apt|apt-get|aptitude", names: "update clean autoclean download source", is: writes},
	{names: "dpkg dpkg-query dpkg-deb", is: installs, only: true, with: options{"-r -P --remove --purge": uninstalls}, valued: "-f --showformat",
		reads: "-l -L -s -S -p -c -I -W -V -C --list --listfiles --status --search --show --info --contents --verify --audit --get-selections --print-architecture --compare-versions"},
	{names: "dnf yum microdnf tdnf zypper apk", global: true, switches: "-y -q -v -C --quiet", with: options{"-c --config --setopt": builds}},
	{under: "dnf|yum|microdnf|tdnf|zypper|apk", names: `list search se info provides whatprovides repolist repoinfo repoquery check-update deplist updateinfo
		repos lr list-updates lu list-patches packages policy version`},
	{under: "dnf|yum|microdnf|tdnf|zypper|apk", names: "install in add update up upgrade reinstall downgrade", is: installs},
	{under: "dnf|yum|microdnf|tdnf|zypper|apk", names: "remove rm erase autoremove del", is: uninstalls},
	{under: "dnf|yum history|group|module", names: "list info"},
	{under: "dnf|yum history", names: "undo", is: uninstalls},
	{names: "rpm", is: installs, reads: "-q -V -K --query --verify --checksig", only: true, valued: "--qf --queryformat", with: options{"-e --erase": uninstalls},
		switches: "-a -i -l -f -p -c -d -R -v --last --changelog --requires --provides --whatprovides --whatrequires --scripts", then: func(c *call) {
			if c.mentions(fragments{"%(", "%{lua"}) {
				c.does(runsCode)
			}
		}},
	{names: "pacman yay paru", only: true, switches: "-Q -S -s -i -l -o -e -d -t -q -m -u -k --query", with: options{"-R --remove": uninstalls}, then: func(c *call) {
		if !c.has("-Q --query") && (!c.has("-s -i") || c.has("-u")) {
			c.does(installs)
		}
	}},
	{names: "snap flatpak brew port choco winget scoop conda mamba gem pipx nuget rustup nvm pyenv", global: true, switches: "-v"},
	{under: "snap|flatpak|brew|port|choco|winget|scoop|conda|mamba|gem|pipx|nuget|rustup|nvm|pyenv", names: "list ls info show search find outdated deps leaves versions changes status doctor"},
	{under: "snap|flatpak|brew|port|choco|winget|scoop|conda|mamba|gem|pipx|nuget|rustup|nvm|pyenv", names: "install update upgrade refresh", then: func(c *call) {
		if c.label != "winget upgrade" || len(c.Args) > 1 { // alone, that only lists
			c.does(installs)
		}
	}},
	{under: "snap|flatpak|brew|port|choco|winget|scoop|conda|mamba|gem|pipx|nuget|rustup|nvm|pyenv", names: "uninstall remove cleanup autoremove", is: uninstalls},
	{under: "brew|conda|mamba|winget services|env|source", names: "list"},

	{names: "pip pip3", global: true, switches: "-q -v -V", with: options{"--log --log-file": writes, "--python": builds, "-i --index-url --extra-index-url --proxy": connects}},
	{under: "pip|pip3", names: "list show freeze check inspect help"},
	{under: "pip|pip3", names: "install download wheel", is: installs},
	{under: "pip|pip3", names: "uninstall", is: uninstalls},
	{under: "pip|pip3 cache|index", names: "dir info list versions"},
	{under: "pip|pip3 config", names: "list get"},
	{under: "uv pip", names: "list show freeze tree"},
	{names: "npm pnpm yarn", global: true, switches: "-g -v --global --silent --json", valued: "--prefix -C", with: options{"--registry": connects}, then: func(c *call) {
		if c.label == "yarn" && len(c.Args) == 0 {
			c.does(installs)
		}
	}},
	{under: "npm|pnpm|yarn", names: "list info outdated why audit"},
	{under: "npm|pnpm", names: "ls ll view root"}, // to yarn and pnpm, any other word names a script
	{under: "npm", names: "show search explain prefix whoami fund"},
	{under: "npm|pnpm|yarn audit", names: "fix", is: installs},
	{under: "npm|pnpm|yarn config", names: "get list ls", shows: true, then: func(c *call) {
		if c.mentions(fragments{"auth"}) {
			c.does(reveals)
		}
	}},
	{under: "npm|pnpm|yarn", names: "install i ci add update upgrade", is: installs},
	{under: "npm|pnpm|yarn", names: "run test start build prune", is: builds},
	{under: "npm|pnpm|yarn", names: "uninstall remove rm un r unlink", is: uninstalls},
	{under: "npm|pnpm|yarn", names: "exec dlx", is: runsCode},
	{names: "npx bunx uvx pnpx", is: builds},
	{names: "make gmake cmake ninja mvn gradle msbuild pytest tox gcc cc g++ clang rustc javac tsc ansible-playbook", is: builds},
	{names: "ansible", is: unknown, valued: "-a --args -m -i", then: func(c *call) {
		if script, ok := c.value("-a --args"); ok {
			c.Repeated = true
			c.runsPOSIX(script)
		}
	}},
	{names: "go", style: words},
	{under: "go", names: "version doc help"},
	{under: "go", names: "env", with: options{"-w -u": changes}},
	{under: "go", names: "list", with: options{"-toolexec -export -compiled -mod -modfile": builds}, then: func(c *call) {
		if c.mentions(fragments{"@"}) {
			c.does(connects)
		}
	}},
	{under: "go mod", names: "graph why verify"},
	{under: "go|cargo", names: "build test run vet generate install get check fmt", is: builds},
	{under: "cargo", names: "tree search version"},
	{names: "dotnet", only: true, switches: "--info --list-sdks --list-runtimes"},
	{under: "dotnet", names: "build test run restore publish pack new add clean", is: builds},
	{under: "dotnet list", names: "package reference"},
	{under: "dotnet tool|workload", names: "list"},
	{names: "msiexec", style: windows, is: installs, with: options{"/x /uninstall": uninstalls}},
}
