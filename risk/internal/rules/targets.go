package rules

import (
	"path"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var (
	discards     = setOf("/dev/null /dev/stdout /dev/stderr /dev/tty /dev/fd/1 /dev/fd/2 nul")
	disks        = fragmentsOf(`/dev/sd /dev/hd /dev/vd /dev/xvd /dev/nvme /dev/mmcblk /dev/disk /dev/rdisk /dev/mapper/ /dev/md /dev/dm- /dev/loop /dev/vg /dev/mem //./physicaldrive`)
	systemPlaces = fragmentsOf(`/etc/ /boot/ /usr/ /bin/ /sbin/ /lib/ /lib64/ /var/lib/ /var/log/ /var/spool/ /proc/ /sys/ /dev/ c:/windows c:/program $env:windir $env:systemroot
		$env:program $profile %windir% %systemroot% ~/. $home/. ${home}/. /root/. function: alias:`)
	settingsFiles = fragmentsOf(".conf .config .ini .cfg .env .db .sqlite rc profile profile.ps1")
	accessFiles   = fragmentsOf("sudoers authorized_keys /etc/passwd /etc/shadow /etc/group /etc/pam.d ld.so.preload /proc/sysrq-trigger")
)

// writingTo rates a write by what the file's name tells. kind is Write, Truncate or Append.
func writingTo(name string, kind effect.Kind) *outcome {
	if discards[name] || name == "NUL" {
		return nil
	}
	name = path.Clean(strings.ReplaceAll(strings.ToLower(name), `\`, "/"))
	switch {
	case disks.begin(name) || strings.HasPrefix(name, "/physicaldrive"):
		return destroys
	case strings.HasPrefix(name, "/dev/tcp/") || strings.HasPrefix(name, "/dev/udp/"):
		return connects
	case accessFiles.within(name):
		return permits
	case kind == effect.Append:
		return writes
	case kind == effect.Truncate:
		return empties
	case systemPlaces.begin(name) || settingsFiles.end(name):
		return overwrites
	default:
		return writes
	}
}

// writesTo rates the call's writing of a file, which a dry run prevents.
func (c *call) writesTo(name string, kind effect.Kind) {
	if !c.preview {
		c.doesBy(writingTo(name, kind), name)
	}
}

// savesAt raises a call that saves its output where an option says, if that is a place of the system.
func (c *call) savesAt(option string) {
	if file, ok := c.value(option); ok && writingTo(file.Text, effect.Write) != writes && !strings.Contains(file.Text, "/usr/local/") {
		c.writesTo(file.Text, effect.Write)
	}
}

var (
	// Variables that choose which code other programs run.
	codeVariables = setOf(`path pathext ifs env bash_env ps4 prompt_command shellopts bashopts bash_cmds bash_aliases globignore editor visual browser shell comspec psmodulepath
		pythonpath pythonstartup perl5opt perl5lib rubyopt node_options java_tool_options lessopen lessclose tar_options git_ssh git_ssh_command git_external_diff
		git_exec_path git_editor git_askpass ssh_askpass sudo_askpass gconv_path dotnet_startup_hooks $psdefaultparametervalues`)
	codePrefixes = fragmentsOf("ld_ dyld_ git_config bash_func")
	// Variables that a program may obey, and that are probably exported already.
	obeyedVariables = fragmentsOf("home kubeconfig docker_ git_ xdg_ _proxy _config _opts _options _file _url _endpoint less")
	plainVariables  = setOf(`lang language tz term columns lines no_color force_color clicolor lc_all lc_ctype lc_collate lc_time lc_numeric lc_messages time_style
		aws_profile aws_region aws_default_region aws_default_output systemd_colors debian_frontend posixly_correct block_size`)
)

// setting rates the setting of a variable.
func setting(e effect.Effect) *outcome {
	name, value := strings.ToLower(e.Name), ""
	if len(e.Args) > 0 {
		value = e.Args[0].Text
	}
	powerShell := strings.HasPrefix(name, "$")
	upper := e.Name == strings.ToUpper(e.Name) || e.Kind == effect.Setenv || powerShell
	switch {
	case strings.HasSuffix(name, "pager") && upper && value != "" && value != "cat":
		return redefines
	case name == "ifs" && e.Kind == effect.Setenv, plainVariables[name], strings.HasSuffix(name, "pager"):
		return nil
	case name == "path" && upper && strings.Contains(strings.ToLower(value), "path"): // it is extended
		return changes
	case upper && (codeVariables[name] || codePrefixes.begin(name)), e.Computed:
		return redefines
	case e.Kind == effect.Setenv, !powerShell && (upper && obeyedVariables.within(name) && name != "log_file" || strings.HasSuffix(name, "_proxy")):
		return changes
	default:
		return nil
	}
}

func mutating(target string) *outcome {
	if strings.Contains(strings.ToLower(target), "psdefaultparametervalues") {
		return redefines
	}
	return changes
}
