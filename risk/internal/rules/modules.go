package rules

import (
	"strings"
	"unicode"

	"github.com/reins/reins/risk/internal/effect"
)

// moduleRules are the cmdlets of known modules that their verb would rate wrongly.
var moduleRules = []rule{
	{names: `Test-NetConnection Resolve-DnsName`, lenient: true, then: probes},
	{names: `Search-ADAccount Search-AzGraph Find-NetRoute Show-NetFirewallRule Measure-VM Measure-VMReplication Test-VHD Test-Certificate Test-DnsServer Test-ADServiceAccount
		Test-AzName Test-AzDnsAvailability Test-AzPrivateIPAddressAvailability Test-AzResourceGroupDeployment Test-AzDeployment Test-AppLockerPolicy Confirm-SecureBootUEFI
		Find-MgGraphCommand Find-MgGraphPermission Find-EntraPermission Find-LapsADExtendedRights Invoke-AzOperationalInsightsQuery Resolve-AzError Get-SecretInfo Get-SecretVault
		New-ScheduledTaskAction New-ScheduledTaskTrigger New-ScheduledTaskSettingsSet New-ScheduledTaskPrincipal Export-ScheduledTask
		Get-ADDefaultDomainPasswordPolicy Get-AzSshKey Get-EntraApplicationKeyCredential Get-EntraApplicationPasswordCredential Get-AzADAppCredential Get-AzADSpCredential`},
	{names: "Get-AzKeyVaultKey Get-AzKeyVaultCertificate", with: options{"-OutFile": writes}},
	{names: "Get-AzKeyVaultSecret", then: func(c *call) {
		if c.Piped || len(c.operands) > 1 || c.has("-name -asplaintext -id -secretname") {
			c.does(reveals)
		}
	}},
	{names: `Get-AzStorageBlobContent Get-AzStorageFileContent Get-AzDataLakeGen2ItemContent Get-AzRemoteDesktopFile Get-AzVMBootDiagnosticsData Get-AzBatchNodeFileContent
		Get-WindowsUpdateLog Get-Certificate Get-ClusterLog Get-ClusterDiagnosticInfo Get-StorageDiagnosticInfo Get-NetView Get-HgsTrace Get-HgsAttestationBaselinePolicy Get-KdsRootKey Get-LapsDiagnostics Get-WindowsAutopilotInfo
		Get-AzRecoveryServicesVaultSettingsFile Get-AzRecoveryServicesBackupRPMountScript Get-AzVirtualWanVpnConfiguration Get-AzVpnClientPackage`, is: writes},
	{names: "Get-GPOReport Get-GPResultantSetOfPolicy Get-SecureBootUEFI Get-ProcessMitigation Get-EntraUserThumbnailPhoto Get-AzureADUserThumbnailPhoto Get-AzureADApplicationLogo Get-EntraApplicationLogo", with: options{"-Path -OutputFilePath -RegistryConfigFilePath -FilePath -FileName -View": writes},
		most: 3, beyond: writes},
	{names: "Get-AzVpnClientConfiguration Get-AzAutomationRegistrationInfo Get-AzWvdRegistrationInfo Get-AzAutomationVariable Get-AzAppConfigurationKeyValue Get-LapsAADPassword Get-NpsRadiusClient Get-ADReplAccount", is: reveals},
	{names: "Repair-Volume Repair-WindowsImage Optimize-Volume Clear-DnsClientCache Clear-DnsServerCache Clear-AzContext Remove-AzContext Restore-ADObject Remove-SmbMapping Dismount-DiskImage", is: changes},
	{names: "Format-Volume Clear-Disk Initialize-Disk Remove-Partition Remove-VirtualDisk Remove-StoragePool Reset-PhysicalDisk Clear-Tpm Uninstall-ADDSDomainController Remove-Cluster Remove-DnsServerZone", is: destroys},
	{names: `Remove-AzResourceGroup Remove-AzSubscription Disable-AzSubscription Remove-AzManagementGroup Remove-AzDisk Remove-AzStorageAccount Remove-AzStorageContainer
		Remove-AzKeyVault Remove-AzAksCluster Remove-AzSqlServer Remove-AzCosmosDBAccount Remove-AzContainerRegistry Remove-AzRecoveryServicesVault`, is: destroys},
	{names: "New-AzResourceGroupDeployment", is: changes, then: func(c *call) {
		if c.mentionsExactly("Complete") {
			c.does(deletesMany)
		}
	}},
	{names: "Set-MpPreference Add-MpPreference Set-NetFirewallProfile Disable-BitLocker Suspend-BitLocker Set-AppLockerPolicy Set-SecureBootUEFI", is: weakens},
	{names: "Invoke-AzVMRunCommand Set-AzVMRunCommand Invoke-AzVmssVMRunCommand Invoke-AzAksRunCommand Set-AzVMCustomScriptExtension", is: runsCode},
	{names: "Restore-VMSnapshot Restore-VMCheckpoint Restore-Computer Restore-GPO Resize-Partition New-AzStorageAccountKey Set-AzVmssVM", is: overwrites},
	{names: "Disconnect-RDUser Invoke-RDUserLogoff", is: stops},
	{names: "Get-BitLockerVolume Get-AzContext", lenient: true, then: func(c *call) { c.rater.secretNamed = true }}, // deep inside the object
	{names: "Invoke-Sqlcmd", raw: true, then: statements},
}

// moduleNouns are how the nouns of known modules begin. A verb can make a cmdlet low only with one of these.
var moduleNouns = setOf(`Az AzureAD AzureRm Mg Entra EntraBeta Msol
	ADUser ADGroup ADComputer ADDomain ADForest ADObject ADOrganizationalUnit ADReplication ADAccount ADServiceAccount ADPrincipal ADTrust ADRootDSE ADFineGrained
	ADOptionalFeature ADResource ADClaim ADCentral ADAuthentication ADDefault ADDC Adfs GPO GPInheritance GPPermission GPRegistryValue GPPrefRegistryValue GPStarterGPO
	NetAdapter NetIP NetIPv4 NetIPv6 NetIPsec NetTCP NetUDP NetRoute NetNeighbor NetFirewall NetConnectionProfile NetNat NetQos NetLbfo NetOffload NetPrefixPolicy NetCompartment
	DnsClient DnsServer DhcpServer DhcpServerv4 DhcpServerv6 Smb Nfs Dfsn Dfsr Fsrm Iscsi Vpn Ipam Nps Wsus Msmq Odbc Tls Dedup
	Disk Partition Volume PhysicalDisk VirtualDisk StoragePool StorageJob StorageSubSystem StorageTier StorageReliabilityCounter FileShare InitiatorPort
	VM VHD Cluster ScheduledTask ClusteredScheduledTask LocalUser LocalGroup Printer PrintJob PrintConfiguration PnpDevice Appx BitLocker BitsTransfer Tpm AppLocker
	MpComputerStatus MpPreference MpThreat MMAgent StartApps WinSystemLocale WinUserLanguageList WinHomeLocation InstalledLanguage DeliveryOptimization
	WindowsFeature WindowsOptionalFeature WindowsCapability WindowsDriver WindowsEdition WindowsImage WindowsPackage WindowsErrorReporting WindowsSearchSetting
	IIS Website WebAppPoolState WebBinding WebApplication WebConfiguration WebVirtualDirectory RDUserSession RDSession RDServer WBSummary WBJob WBPolicy WBBackupSet
	Appv AssignedAccess Bpa Bgp Cau Dtc Etw Hgs Kds Nlb Pmem Ual Uev Wds RemoteAccess RDRemoteApp RDVirtualDesktop RDLicense RDCertificate NetworkController NetSwitchTeam
	StorageFaultDomain StorageEnclosure StorageNode StorageQos SRGroup SRPartnership WinEvent WinLanguage WinUILanguage WindowsReservedStorage NetworkSwitch
	CATemplate CACrlDistributionPoint Mailbox MessageTrace NetTransportFilter SystemPreferredUILanguage SPO EXO DistributionGroup`)

// moduleNames are how the names of known modules begin.
var moduleNames = fragmentsOf(`az/ az. microsoft.powershell. microsoft.graph microsoft.entra activedirectory/ grouppolicy/ dnsclient/ dnsserver/ dhcpserver/ nettcpip/ netadapter/
	netsecurity/ storage/ smbshare/ hyper-v/ scheduledtasks/ servermanager/ webadministration/ iisadministration/ failoverclusters/ defender/ bitlocker/ dism/ cimcmdlets/
	printmanagement/ psreadline/ powershellget/ exchangeonlinemanagement/`)

// isModule takes a name with a slash after it.
func isModule(folder string) bool {
	return moduleNames.begin(folder) && strings.Count(folder, "/") == 1 && !strings.ContainsAny(folder, `\*`) && !strings.Contains(folder, ".ps") && !strings.HasSuffix(folder, ".dll/")
}

// inModule wants the noun's next word to begin where the prefix ends, so that Get-AzulJdk is not of Az.
func inModule(noun, written string) bool {
	mixed := written != noun && written != strings.ToUpper(written)
	for end := min(len(noun), 32); end >= 2; end-- {
		if moduleNouns[noun[:end]] && (end == len(noun) || !mixed || len(written) != len(noun) || !unicode.IsLower(rune(written[end]))) {
			return true
		}
	}
	return false
}

var (
	cmdletVerbs = outcomesOf(options{
		"Remove Unregister Delete Unpublish Purge": deletes, "Uninstall": uninstalls, "Clear": empties, "Stop Disable Suspend Block Close Dismount Kill": stops,
		"Restart": restarts, "Lock": stops, "Reset": overwrites, "Grant Revoke": permits, "Install": installs,
		"New Set Add Update Enable Start Register Import Export Copy Move Rename Connect Disconnect Save Publish Backup Restore Resume Mount Select Checkpoint Unlock": changes,
	})
	secretNouns = fragmentsOf(`Key Keys Secret Secrets Token Tokens Credential Credentials Creds Password Passwords ConnectionString ConnectionStrings Sas SasUri SasUrl
		PublishingProfile PublishProfile AppSetting AppSettings CallbackUrl KubeConfig Wallet AccessUri Passcode KeyValue FullUrl PasswordHash`)
	secretNounParts = fragmentsOf("AccessKey SharedKey SharedAccess AuthKey AccountKey AdminKey KeyPair SecretValue ListKey TemporaryAccessPass LocalCredential RecoveryKey")
	accessNouns     = fragmentsOf(`RoleAssignment RoleMember RoleDefinition RoleEligibility Permission AccessPolicy Acl GroupMember GroupOwner PrincipalGroupMembership
		Password AccessRule AccessRight AppCredential SpCredential ApplicationOwner Administrator`)
)

// moduleReader is the rule for Get in a known module, and moduleChanger for any other verb.
var (
	moduleReader = (&node{}).define(&node{rule: rule{style: cmdlet}}, rule{switches: "-Include -File -Out -Expand", with: options{
		"-OutFile -OutputFile -OutputFilePath -OutputPath -OutputFolder -OutputDirectory -DownloadPath -LocalPath -SaveAs -DestinationPath -LogPath -ExportPath -ResultFile -GenerateXml": writes,
		"-Repair -Install -Update -Launch -Download -ApplyChanges -Clear":                                                                        changes,
		"-AsPlainText -IncludeKey -IncludeKeys -IncludePasswords -IncludeSecret -IncludeSecrets -ShowPassword -ListKerbKey -GenerateDownloadUrl": reveals,
	}})
	moduleChanger = (&node{}).define(&node{rule: rule{style: cmdlet}}, rule{})
)

var comparisons = setOf("-eq -ne -like -notlike -lt -le -gt -ge -band -bor -approx -recursivematch")

// isFilterTerm reports a term of Active Directory's -Filter { Enabled -eq $true }, which looks like a command but is never run.
func (r *rater) isFilterTerm(e effect.Effect, at site) bool {
	return at.holder == nil && r.filter.Start < e.Start && e.End < r.filter.End && !r.isCommand(strings.ToLower(e.Name)) &&
		len(e.Args) > 0 && comparisons[strings.ToLower(e.Args[0].Text)]
}

func (r *rater) isCommand(name string) bool {
	return r.programs.subs[name] != nil || aliases[name] != "" || strings.ContainsAny(name, `-/\.`)
}

// byVerb rates a cmdlet that has no rule of its own.
func (c *call) byVerb(verb, noun string, owned bool) {
	written := c.Name[strings.LastIndexByte(c.Name, '-')+1:]
	if verb == "get" && inModule(noun, written) {
		c.node = moduleReader
		c.parse()
		if c.rateOptions(); c.doubtful {
			c.does(steered)
		}
		if filter, _ := c.value("-filter"); filter.Block && strings.HasPrefix(noun, "ad") && c.at.holder == nil {
			c.rater.filter = filter.Span
		}
		if c.namesAddress() {
			fetches(c)
		}
		if strings.HasSuffix(noun, "content") && strings.HasPrefix(noun, "mg") { // Graph saves each stream to a file
			c.does(writes)
		}
		if secretNouns.end(noun) || secretNounParts.within(noun) {
			c.does(reveals)
		}
		return
	}
	c.node = moduleChanger
	c.parse()
	switch o := cmdletVerbs[verb]; {
	case owned:
	case o == nil:
		c.does(unknown)
	case o == deletes && c.has("-recursive -recurse") && !c.has("-resourcegroupname"):
		c.does(deletesMany)
	case o == changes && verb != "export" && (accessNouns.within(noun) || c.hasExactly("-password -passwordprofile -accountenabled -enabled") && verb != "new" && strings.HasSuffix(noun, "user")):
		c.does(permits)
	default:
		c.does(o)
	}
}
