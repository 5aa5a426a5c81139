package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

// whatIf is given only to built-in cmdlets that are known to honour it.
const whatIf = "-WhatIf"

// cmdletRules are the cmdlets that come with PowerShell.
var cmdletRules = []rule{
	{names: `Get-Alias Get-ChildItem Get-Item Get-Clipboard Get-Command Get-ComputerInfo Get-ComputerRestorePoint Get-Counter Get-Culture Get-Date Get-Error Get-Event Get-EventLog Get-EventSubscriber
		Get-ExecutionPolicy Get-ExperimentalFeature Get-FileHash Get-FormatData Get-History Get-Host Get-HotFix Get-Job Get-Location Get-Member Get-Module Get-PfxCertificate
		Get-Process Get-PSBreakpoint Get-PSCallStack Get-PSDrive Get-PSHostProcessInfo Get-PSProvider Get-PSSession Get-PSSessionConfiguration Get-PSSnapin Get-PSReadLineOption
		Get-PSReadLineKeyHandler Get-PSRepository Get-PSResourceRepository Get-Random Get-Runspace Get-SecureRandom Get-Service Get-TimeZone Get-TraceSource Get-TypeData
		Get-UICulture Get-Unique Get-Uptime Get-Variable Get-Verb Get-WinEvent Get-Acl Get-AuthenticodeSignature Get-CimClass Get-CimSession Get-CimAssociatedInstance
		Get-InstalledModule Get-InstalledScript Get-InstalledPSResource Get-PSResource Find-Module Find-Script Find-Command
		Find-PSResource Get-WSManInstance Get-WSManCredSSP Get-ControlPanelItem
		Format-List Format-Table Format-Wide Out-Default Out-GridView Out-Host Out-Null Out-String Clear-Host Read-Host Start-Sleep Pause
		Write-Debug Write-Error Write-Host Write-Information Write-Output Write-Progress Write-Verbose Write-Warning
		Compare-Object Group-Object Measure-Object Select-Object Sort-Object Where-Object Join-String Measure-Command
		ConvertFrom-Csv ConvertFrom-Json ConvertFrom-SddlString ConvertFrom-StringData ConvertTo-Csv ConvertTo-Html
		ConvertTo-SecureString Convert-Path Join-Path Resolve-Path Split-Path Test-Path Test-Json Test-ModuleManifest Test-FileCatalog
		Set-Location Push-Location Pop-Location Set-StrictMode New-Guid New-TimeSpan New-PSSessionOption New-CimSessionOption Wait-Job Wait-Process Wait-Event Receive-Job
		Remove-Variable Clear-Variable`},
	{names: "Get-Content more Import-Csv Import-Clixml Import-PowerShellDataFile Format-Hex Get-ItemProperty Get-ItemPropertyValue ConvertFrom-Markdown Select-Xml ConvertTo-Json ConvertTo-Xml ConvertTo-CliXml Format-Custom", shows: true},
	{names: "Select-String", lenient: true, then: selectString},
	{names: "Get-Package Get-PackageSource Get-PackageProvider Find-Package", with: options{"-Force -ForceBootstrap": installs}},
	{names: "ConvertFrom-String", with: options{"-UpdateTemplate": writes}},
	{names: "Get-Help help", with: options{"-Online": interacts}},
	{names: "Get-CimInstance Get-WmiObject", lenient: true, then: func(c *call) {
		if c.mentions(fragments{"win32_product "}) || c.mentionsExactly("win32_product") || slices.ContainsFunc(c.Args, func(a effect.Arg) bool { return strings.HasSuffix(strings.ToLower(a.Text), " win32_product") }) {
			c.doesBy(changes, "Win32_Product, which repairs each package that it lists,")
		}
	}},
	{names: "Test-Connection Test-WSMan", lenient: true, then: probes},
	{names: "Test-ComputerSecureChannel", with: options{"-Repair": changes}},
	{names: "ForEach-Object", then: forEach},
	{names: "Invoke-Command Start-Job Start-ThreadJob", with: options{"-FilePath -LiteralPath -PSPath -Options": runsCode, "-ConnectionUri -Uri": connects}, then: runsBlock},
	{names: "Tee-Object", switches: "-Variable", then: func(c *call) {
		if !c.has("-variable") {
			c.does(writes)
			savesTo(c)
		}
	}},
	{names: "Set-Variable New-Variable", is: changes, then: func(c *call) {
		if c.mentions(fragments{"psdefault"}) {
			c.does(redefines)
		}
	}},
	{names: "Add-Member", then: func(c *call) {
		if !c.mentions(fragments{"noteproperty"}) || c.mentions(fragments{"script", "alias", "code"}) {
			c.does(changes)
		}
	}},
	{names: "New-Object", then: newObject},
	{names: "Import-Module", then: importModule},
	{names: "Add-Type", is: changes, then: func(c *call) {
		if !c.has("-assemblyname") {
			c.does(runsCode)
		}
	}},
	{names: "Get-Credential ConvertFrom-SecureString Unprotect-CmsMessage Get-Secret", is: reveals},

	{names: "Invoke-WebRequest Invoke-RestMethod Invoke-MgGraphRequest Invoke-MgRestMethod Invoke-AzRestMethod Invoke-AzRest", is: connects, then: func(c *call) {
		for _, a := range c.operands {
			c.requests(a)
		}
		c.savesAt("-outfile")
	}},
	{names: "Send-MailMessage Start-BitsTransfer New-PSSession New-CimSession", is: connects},
	{names: "Enter-PSSession Invoke-Item Show-Command", is: interacts},
	{names: "Start-Process", is: unknown, then: startProcess},
	{names: "Invoke-CimMethod Invoke-WmiMethod", then: func(c *call) {
		name, _ := c.value("-methodname -name")
		method := strings.ToLower(name.Text)
		if !strings.HasPrefix(method, "getowner") {
			c.does(changes)
			c.does(methodOutcome(strings.Replace(method, "create", "invoke", 1)))
		}
	}},
	{names: "Invoke-Expression", is: runsCode, then: func(c *call) {
		if len(c.operands) == 1 && !c.operands[0].Computed {
			c.runsScript(effect.PowerShell, c.operands[0])
		}
	}},
	{names: "Invoke-History Trace-Command Enter-PSHostProcess Import-PSSession Switch-Process Update-TypeData Update-FormatData", is: runsCode},
	{names: "Set-Alias New-Alias Import-Alias", is: redefines},

	{names: "New-Item mkdir", is: changes, preview: whatIf, then: newItem},
	{names: "Copy-Item Move-Item Rename-Item Expand-Archive", is: changes, preview: whatIf, with: options{"-Force": overwrites}, then: func(c *call) {
		if files := c.positional("-path -literalpath -destination"); len(files) == 2 && systemPlaces.begin(strings.ReplaceAll(strings.ToLower(files[1].Text), `\`, "/")) {
			c.does(overwrites)
		}
	}},
	{names: `Compress-Archive New-ItemProperty Set-ItemProperty Rename-ItemProperty Copy-ItemProperty Move-ItemProperty Start-Service Resume-Service New-Service
		Set-TimeZone Set-Date Rename-Computer Unblock-File New-LocalUser New-LocalGroup Enable-LocalUser Set-Clipboard`, is: changes, preview: whatIf, then: func(c *call) {
		if c.mentions(protections) {
			c.does(weakens)
		}
	}},
	{names: "Set-Item", is: changes, preview: whatIf, then: newItem},
	{names: "Set-Service", is: changes, preview: whatIf, then: func(c *call) {
		if c.mentionsExactly("Stopped") || c.mentionsExactly("Disabled") {
			c.does(stops)
		}
	}},
	{names: "Out-File Export-Csv Export-Clixml Set-Content Add-Content", is: changes, preview: whatIf, then: savesTo},
	{names: "Remove-Item", is: deletes, preview: whatIf, with: options{"-Recurse": deletesMany}, then: func(c *call) {
		if c.mentionsExactly("/s") || c.mentionsExactly("-rf") {
			c.does(deletesMany)
		}
	}},
	{names: "Remove-ItemProperty Remove-Service Remove-LocalUser Remove-LocalGroup Remove-CimInstance Remove-EventLog", is: deletes, preview: whatIf},
	{names: "Clear-Content Clear-Item Clear-ItemProperty Clear-EventLog", is: empties, preview: whatIf},
	{names: "Clear-RecycleBin", is: deletesMany, preview: whatIf},
	{names: "Stop-Process Stop-Service Suspend-Service Stop-Computer Disable-LocalUser", is: stops, preview: whatIf},
	{names: "Restart-Service Restart-Computer", is: restarts, preview: whatIf},
	{names: "Set-Acl Add-LocalGroupMember Remove-LocalGroupMember", is: permits, preview: whatIf},
	{names: "Set-ExecutionPolicy Enable-PSRemoting Enable-WSManCredSSP", is: weakens},
	{names: "Remove-Job Remove-Module Remove-PSSession Remove-CimSession Remove-PSDrive Remove-Event Remove-Alias Clear-History Stop-Job Stop-Transcript", is: changes},
}

var protections = fragmentsOf("enablelua disableantispyware disablerealtime fdenytsconnections")
