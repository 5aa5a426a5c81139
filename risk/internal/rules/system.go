package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var systemRules = []rule{
	{names: `uname arch nproc uptime free vmstat iostat mpstat pidstat pgrep pidof pstree pmap pwdx top htop btop iotop whoami id groups users who w last lastb logname tty
		finger pinky lscpu lsblk lsusb lspci lsmem lsmod lsns lslocks lslogins lsipc lsscsi lsb_release modinfo findmnt ipcs locale getconf getenforce getsebool
		sestatus aa-status apparmor_status runlevel systemd-detect-virt systemd-cgls systemd-cgtop sw_vers system_profiler vm_stat neofetch inxi acpi uuidgen times
		atq lpstat lpq fc-list pvs vgs lvs pvdisplay vgdisplay lvdisplay dumpe2fs xfs_info ausearch aureport shopt ulimit umask unset unalias`},
	{names: "set", raw: true, then: func(c *call) {
		if len(c.Args) == 0 {
			c.does(reveals)
		} else if c.mentions(fragments{"keyword", "allexport"}) || strings.ContainsAny(c.Args[0].Text, "ka") && c.Args[0].Text[0] == '-' {
			c.does(changes)
		}
	}},
	{names: "printenv", lenient: true, then: func(c *call) {
		if len(c.operands) == 0 || slices.ContainsFunc(c.operands, func(a effect.Arg) bool { return a.Computed || isSecretVariable(a.Text) }) {
			c.does(reveals)
		}
	}},
	{names: "getent", then: func(c *call) {
		if c.mentions(fragments{"shadow"}) {
			c.does(reveals)
		}
	}},
	{names: "history", with: options{"-c -d": empties, "-w -a -r -s": changes}},
	{names: "date", valued: "-d --date -r -f -v", joined: "-I", with: options{"-s --set": changes}, then: func(c *call) {
		if first := c.operand(0); first != "" && first[0] != '+' && !c.has("-j") {
			c.does(changes)
		}
		c.quotesFile("-f --file")
	}},
	{names: "hostname domainname", beyond: changes, with: options{"-F --file -b --boot": changes}},
	{names: "sar", with: options{"-o": writes}},
	{names: "blkid", with: options{"-g --garbage-collect": changes}, valued: "-o -s -t"},
	{names: "dmidecode", with: options{"--dump-bin": writes}},
	{names: "sensors", with: options{"-s --set": changes}},
	{names: "lastlog", with: options{"-C --clear -S --set": empties}, valued: "-u"},
	{names: "dmesg", with: options{"-c -C --clear --read-clear": empties, "-D -E -n --console-off --console-on --console-level": changes}, valued: "-l -f"},
	{names: "journalctl", valued: "-u -p -t -g -o -S -U --unit --since --until --grep", with: options{
		"--vacuum-time --vacuum-size --vacuum-files": deletesMany, "--rotate --flush --sync --setup-keys --update-catalog --relinquish-var --smart-relinquish-var --cursor-file": changes,
	}, switches: "--cursor"},
	{names: "sysctl", with: options{"-w --write -p --load --system -f": changes}, then: func(c *call) {
		if c.mentions(fragments{"="}) {
			c.does(changes)
		}
	}},
	{names: "nvidia-smi", style: words, only: true, beyond: changes, valued: "-i -l -d", switches: "-L -q -x -query-gpu -query-compute-apps -format -list-gpus"},
	{names: "hwclock", only: true, switches: "-r --show --get -u -v"},
	{names: "smartctl", only: true, switches: "-a -x -H -i -A -c -j --all --xall --health --info --attributes --scan", valued: "-d -l", then: func(c *call) {
		if log, _ := c.value("-l"); strings.Contains(log.Text, ",") {
			c.does(changes)
		}
	}},
	{names: "hdparm", only: true, switches: "-I -i -t -T -C -g", with: options{"--security-erase --security-erase-enhanced --trim-sector-ranges --write-sector": destroys}},

	{names: "kill", raw: true, then: func(c *call) {
		hasSignal := func(a effect.Arg) bool { return a.Steerable || strings.HasPrefix(a.Text, "-") }
		switch last := len(c.Args) - 1; {
		case last < 0, slices.Contains([]string{"-l", "-L", "-0"}, c.Args[0].Text) && !slices.ContainsFunc(c.Args[1:], hasSignal):
		case last > 0 && c.Args[last].Text == "-1":
			c.does(stopsMany)
		default:
			c.does(stops)
		}
	}},
	{names: "jobs", wraps: 1, switches: "-l -p -r -s -n -x", then: func(c *call) {
		if c.has("-x") {
			c.runs(c.operands)
		}
	}},
	{names: "compgen", with: options{"-C -F -W": runsCode}},
	{names: "lshw", style: words, with: options{"-dump": writes}},
	{names: "ps", lenient: true, valued: "-o -O -p -u -U -C -g -G -t -q --sort --format --pid --ppid", then: func(c *call) {
		if letters := c.operand(0); strings.Contains(letters, "e") && strings.Trim(letters, "auxewfh") == "" || c.mentions(fragments{"environ"}) {
			c.does(reveals) // each process's environment
		}
	}},
	{names: "modprobe", is: changes, with: options{"-r --remove": stops}},
	{names: "ldconfig", is: changes, reads: "-p --print-cache", only: true},
	{names: "lvresize", is: overwrites},
	{names: "pkill killall skill xkill", is: stops, with: options{"-u -U --user": stopsMany}},
	{names: "killall5", is: stopsMany},
	{names: "fuser", with: options{"-k --kill": stops}, valued: "-n"},
	{names: "renice logger wall write insmod locale-gen update-grub update-initramfs update-ca-certificates logrotate partprobe growpart resize2fs xfs_growfs lvcreate lvextend vgcreate vgextend fstrim", is: changes},

	{names: "at batch", is: changes, reads: "-l", only: true, with: options{"-r -d": deletes}, then: func(c *call) {
		if c.Piped {
			c.does(runsCode)
		}
	}},
	{names: "shutdown reboot poweroff halt init telinit kexec", is: restarts},
	{names: "umount swapoff rmmod eject ifdown", is: stops},
	{names: "swapon", beyond: changes, only: true, switches: "-s --show --summary --bytes --noheadings"},
	{names: "mount", beyond: changes, only: true, valued: "-t --types", switches: "-l -v"},

	{names: "useradd adduser groupadd addgroup chsh chfn", is: changes, then: func(c *call) {
		if c.mentions(adminGroups) {
			c.does(permits)
		}
	}},
	{names: "usermod groupmod gpasswd chpasswd visudo vipw ssh-copy-id setenforce setsebool semanage aa-disable aa-complain", is: permits},
	{names: "passwd", is: permits, reads: "-S --status", switches: "-a", only: true},
	{names: "chage", is: permits, reads: "-l --list", only: true},
	{names: "faillock", with: options{"--reset": changes}},
	{names: "userdel deluser groupdel delgroup atrm", is: deletes, with: options{"-r --remove --remove-home --remove-all-files": deletesMany}},
	{names: "crontab", is: overwrites, reads: "-l", valued: "-u", with: options{"-r": deletes, "-e": interacts}},
	{names: "update-alternatives alternatives", is: changes, reads: "--list --display --query --get-selections", only: true},

	{names: "systemctl", global: true, valued: "-t -p -H -M -n -o --type --state --property", switches: "--user --system --no-pager --no-legend --failed --all -a -l -q --quiet --full --plain --now"},
	{under: "systemctl", names: `status show cat help get-default is-active is-enabled is-failed is-system-running list-units list-unit-files list-timers list-sockets
		list-dependencies list-jobs list-machines list-paths list-automounts`, then: func(c *call) {
		if c.mentions(fragments{"environment"}) {
			c.does(reveals)
		}
	}},
	{under: "systemctl", names: "start enable reenable reload daemon-reload unmask edit set-property set-default reset-failed preset link", is: changes},
	{under: "systemctl", names: "stop disable mask kill isolate freeze", is: stops},
	{under: "systemctl", names: "restart condrestart try-restart reload-or-restart reboot poweroff halt suspend hibernate rescue emergency kexec", is: restarts},
	{names: "service rc-service", switches: "--status-all", then: func(c *call) {
		if len(c.operands) > 0 && (c.operand(1) != "status" || strings.Contains(c.operand(0), "/")) {
			c.does(changes)
			c.guess(c.operands[1:])
		}
	}},
	{names: "timedatectl hostnamectl localectl loginctl resolvectl networkctl coredumpctl machinectl bootctl systemd-analyze", global: true, switches: "--no-pager --no-legend --static -a"},
	{under: "timedatectl|hostnamectl|localectl|loginctl|resolvectl|networkctl|coredumpctl|machinectl|bootctl|systemd-analyze", names: `status show list info query statistics time blame
		critical-chain security verify timesync-status show-timesync list-timezones list-locales list-keymaps list-sessions list-users show-session show-user session-status user-status`},
	{under: "launchctl", names: "list print"},
	{under: "launchctl", names: "unload bootout", is: stops},
	{under: "supervisorctl|pm2", names: "status list ls logs show describe"},
	{under: "chronyc", names: "tracking sources sourcestats activity"},
	{under: "defaults", names: "read domains find"},
	{names: "nginx", is: changes, reads: "-t -T -v -V", valued: "-s -c", only: true, then: func(c *call) {
		if signal, _ := c.value("-s"); signal.Text != "" {
			c.does(map[bool]*outcome{true: changes, false: stops}[signal.Text == "reload"])
		}
	}},
	{names: "sshd", is: changes, reads: "-t -T", only: true},
	{names: "apachectl apache2ctl", only: true, switches: "-t -S -M -v -V"},
	{under: "apachectl|apache2ctl", names: "configtest status"},
	{under: "certbot", names: "certificates"},

	{names: "mkfs mke2fs mkswap mkdosfs mkntfs newfs blkdiscard pvcreate pvremove vgremove lvremove lvreduce", is: destroys},
	{names: "wipefs", with: options{"-a --all -o --offset": destroys}, preview: "-n --no-act"},
	{names: "fdisk sfdisk gdisk cfdisk", is: destroys, reads: "-l --list", only: true, with: options{"--delete": destroys}},
	{names: "sgdisk", only: true, switches: "-p --print", with: options{"-Z -z -o -d --zap --zap-all --clear --delete": destroys}},
	{names: "parted", only: true, switches: "-l --list -s -m --script", then: func(c *call) {
		if len(c.operands) > 0 && slices.ContainsFunc(c.operands[1:], func(a effect.Arg) bool { return !partedReads[strings.ToLower(a.Text)] }) {
			c.does(destroys)
		} else if len(c.operands) < 2 && !c.has("-l --list") {
			c.does(interacts)
		}
	}},
	{names: "fsck e2fsck xfs_repair grub-install", is: overwrites},
	{names: "badblocks", with: options{"-w": destroys, "-n -o": changes}},
	{names: "tune2fs", is: changes, reads: "-l", only: true},
	{names: "losetup", beyond: changes, only: true, switches: "-a -l --all --list"},
	{names: "mdadm", is: changes, reads: "-D -E -Q --detail --examine --query", switches: "--scan", only: true, with: options{"--zero-superblock -C --create": destroys, "-S --stop --fail --remove": stops}},
	{under: "cryptsetup", names: "status luksDump isLuks luksUUID", with: options{"--dump-master-key --dump-volume-key": reveals}},
	{under: "cryptsetup", names: "luksFormat luksErase erase", is: destroys},
	{under: "zfs|zpool", names: "list get status iostat history"},
	{under: "zfs|zpool", names: "destroy labelclear", is: destroys},
	{under: "btrfs filesystem|subvolume|device", names: "show df usage list"},
	{under: "nvme", names: "list smart-log id-ctrl"},
	{under: "nvme", names: "format sanitize", is: destroys},
	{under: "diskutil", names: "list info"},
	{under: "diskutil", names: "eraseDisk eraseVolume zeroDisk partitionDisk secureErase", is: destroys},
	{under: "virsh", names: "list dominfo domstate domiflist domblklist nodeinfo net-list pool-list snapshot-list", then: oneCommand},
	{under: "virsh", names: "destroy undefine", is: deletes},
}

var (
	adminGroups = fragmentsOf("sudo wheel admin root docker")
	partedReads = setOf("print unit free all s b mb gb mib gib")
)
