package rules

import (
	"cmp"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

var (
	// pureTypes have no static method with an effect, and making one has none.
	pureTypes = setOf(`string char bool boolean byte sbyte short ushort int uint long ulong int16 int32 int64 uint16 uint32 uint64 single float double decimal bigint
		numerics.biginteger object array void switch hashtable ordered pscustomobject psobject datetime datetimeoffset timespan dateonly dayofweek timezoneinfo guid version semver
		uri uribuilder regex math convert bitconverter enum random tuple consolecolor ipaddress net.ipaddress mailaddress net.mail.mailaddress xml xml.xmldocument cultureinfo
		stringcomparer stringcomparison stringsplitoptions securestring pscredential management.automation.pscredential net.webutility web.httputility diagnostics.stopwatch
		io.fileinfo io.directoryinfo io.driveinfo io.fileattributes io.filemode io.memorystream io.stringreader environment+specialfolder operatingsystem net.securityprotocoltype
		security.principal.windowsidentity security.principal.windowsprincipal security.principal.windowsbuiltinrole security.principal.securityidentifier security.principal.ntaccount
		runtime.interopservices.runtimeinformation management.managementdatetimeconverter net.networkinformation.networkinterface net.networkinformation.ipglobalproperties
		security.cryptography.sha1 security.cryptography.sha256 security.cryptography.sha512 security.cryptography.md5 security.cryptography.randomnumbergenerator diagnostics.fileversioninfo linq.enumerable
		adsi adsisearcher wmi wmisearcher wmiclass parameter cmdletbinding validateset validatenotnullorempty`)
	pureNamespaces = fragmentsOf("collections. text. globalization.")

	// staticMethods are those of other types, as type::method.
	staticMethods = outcomesOf(options{
		`io.file::exists io.file::getattributes io.file::getcreationtime io.file::getlastwritetime io.file::getlastwritetimeutc io.file::getlastaccesstime
		io.directory::exists io.directory::getfiles io.directory::getdirectories io.directory::enumeratefiles io.directory::enumeratedirectories io.directory::getcurrentdirectory
		io.directory::getparent io.directory::getlogicaldrives io.path::combine io.path::join io.path::getfilename io.path::getextension io.path::getdirectoryname io.path::getfullpath
		io.path::getfilenamewithoutextension io.path::gettemppath io.path::getrandomfilename io.path::getpathroot io.path::changeextension io.path::ispathrooted io.path::getrelativepath
		io.path::getinvalidfilenamechars environment::getfolderpath environment::getlogicaldrives environment::getcommandlineargs console::writeline console::write console::beep
		net.dns::gethostname net.dns::gethostentry net.dns::gethostaddresses net.dns::gethostbyname diagnostics.process::getprocesses diagnostics.process::getprocessbyid
		diagnostics.process::getprocessesbyname diagnostics.process::getcurrentprocess serviceprocess.servicecontroller::getservices threading.thread::sleep gc::gettotalmemory diagnostics.eventlog::geteventlogs
		io.compression.zipfile::openread io.ports.serialport::getportnames reflection.assemblyname::getassemblyname
		directoryservices.activedirectory.domain::getcurrentdomain directoryservices.activedirectory.forest::getcurrentforest`: nil,
		"environment::getenvironmentvariables runtime.interopservices.marshal::ptrtostringauto runtime.interopservices.marshal::ptrtostringbstr security.cryptography.protecteddata::unprotect": reveals,
		"scriptblock::create management.automation.scriptblock::create powershell::create reflection.assembly::load reflection.assembly::loadfile reflection.assembly::loadfrom":                runsCode,
		"io.file::replace io.file::create io.file::createtext io.file::openwrite":                                                                                                               overwrites,
	})
	fileReaders = setOf("io.file::readalltext io.file::readalllines io.file::readallbytes io.file::readlines io.file::openread io.file::opentext")

	// pureMethods have no effect on any common object.
	pureMethods = setOf(`ToString ToUpper ToLower ToUpperInvariant ToLowerInvariant ToTitleCase ToCharArray ToArray ToList Trim TrimStart TrimEnd Split Substring PadLeft PadRight
		StartsWith EndsWith Contains ContainsKey ContainsValue IndexOf LastIndexOf IndexOfAny Equals CompareTo Normalize GetType GetHashCode GetEnumerator MoveNext HasFlag Count
		AddDays AddHours AddMinutes AddSeconds AddMilliseconds AddMonths AddYears AddTicks Subtract ToUniversalTime ToLocalTime ToShortDateString ToLongDateString ToShortTimeString
		ToLongTimeString ToFileTime ToFileTimeUtc ToUnixTimeSeconds ToUnixTimeMilliseconds IsDaylightSavingTime GetUtcOffset ConvertToDateTime GetWeekOfYear GetMonthName GetDayName
		Match Matches IsMatch GetBytes GetString GetByteCount ComputeHash Next NextDouble GetAddressBytes SelectNodes SelectSingleNode GetAttribute GetElementsByTagName Item ToXml
		IsInRole Translate GetOwner GetOwnerSid GetAccessRules GetAccessControl GetFiles GetDirectories EnumerateFiles GetValueNames GetSubKeyNames GetValueKind GetValue OpenSubKey
		GetMethods GetProperties GetMembers GetConstructors GetFields GetAssemblies GetName GetCertHashString GetNameInfo GetExpirationDateString FindAll FindOne
		GetIPProperties GetPhysicalAddress GetActiveTcpListeners GetActiveTcpConnections FormatDescription GetDateTimeFormats ToMB ToGB ToBytes Where ForEach`)
	// collectionMethods are harmless on a collection that the script made, and not on a group or a store.
	collectionMethods = setOf("Add AddRange Remove RemoveAt Clear Insert Sort Reverse Append AppendLine AppendFormat Push Pop Enqueue Dequeue TryGetValue")

	methodVerbs = []struct {
		prefixes fragments
		outcome  *outcome
	}{
		{fragmentsOf("format"), destroys},
		{fragmentsOf("deletesubkeytree deletetree deletefolder"), deletesMany},
		{fragmentsOf("setaccess setowner addaccessrule removeaccessrule setpassword changepassword setsecurity"), permits},
		{fragmentsOf("delete remove uninstall drop purge"), deletes},
		{fragmentsOf("kill stop terminate closemainwindow disable pause"), stops},
		{fragmentsOf("reboot restart shutdown win32shutdown recycle"), restarts},
		{fragmentsOf("clear empty"), empties},
		{fragmentsOf("invoke begininvoke expandstring newscriptblock addscript run exec shellexecute"), runsCode},
		{fragmentsOf("download upload getresponse getasync getstringasync postasync send connect openread"), connects},
		{fragmentsOf("getnetworkcredential getpassword export"), reveals},
	}
	propertyEndings = fragmentsOf(`name names id ids path length count value values line key keys status state matches groups type version size time date address description title
		message text extension directory owner access properties number location tags sku subject thumbprint source definition mail uri url content items members memberof cpu workingset handles threads
		day year month mode rights company`)
)

func typeName(name string) string {
	return strings.TrimPrefix(strings.Trim(strings.ToLower(name), "[]"), "system.")
}

// constructing rates the making of a value, since a constructor can open or empty a file.
func constructing(name string, computed bool) *outcome {
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '[' || r == ']' || r == ',' }) {
		if part = typeName(part); !pureTypes[part] && !pureNamespaces.begin(part) {
			return unknown
		}
	}
	if computed || name == "" {
		return unknown
	}
	return nil
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func methodOutcome(name string) *outcome {
	for _, verb := range methodVerbs {
		if verb.prefixes.begin(name) {
			return verb.outcome
		}
	}
	return unknown
}

// memberOutcome rates a name that may be that of a property or of a method.
func memberOutcome(name string) *outcome {
	name = strings.ToLower(name)
	o := methodOutcome(name)
	if pureMethods[name] && name != "foreach" || o == unknown && propertyEndings.end(name) && !changingVerbs.begin(name) {
		return nil
	}
	return o
}

var changingVerbs = fragmentsOf("set update create write change rename append add move copy save put reset validate invalidate rotate resize migrate refresh install activate register")

func (r *rater) method(e effect.Effect, span effect.Span) {
	name, subject := strings.ToLower(e.Name), "The method "+e.Name
	first := effect.Arg{}
	if len(e.Args) > 0 {
		first = e.Args[0]
	}
	var o *outcome
	switch {
	case e.Computed:
		o = runsCode
	case e.Type != "":
		subject = "[" + e.Type + "]::" + e.Name
		o = r.static(e, first, subject, span)
	case name == "foreach" && !first.Block && !strings.HasPrefix(first.Text, "["):
		if o, e.Repeated = memberOutcome(first.Text), true; first.Computed {
			o = runsCode
		} else if o == nil && len(e.Args) > 1 { // it sets the property
			o = changes
		}
	case name == "getvalue" && isSecretVariable(first.Text):
		o = reveals
	case pureMethods[name], e.OnOwn && collectionMethods[name], e.OnText && (name == "replace" || name == "insert" || name == "remove" && isDigits(first.Text)):
	case name == "delete" && len(e.Args) == 1 && (strings.EqualFold(first.Text, "$true") || first.Text == "1"):
		o = deletesMany
	case (name == "copyto" || name == "moveto") && len(e.Args) == 2:
		o = overwrites
	default:
		o = methodOutcome(name)
	}
	if o != nil && o.many != nil && e.Repeated {
		o = o.many
	}
	r.report(o, subject, span)
}

func (r *rater) static(e effect.Effect, first effect.Arg, subject string, span effect.Span) *outcome {
	name := strings.ToLower(e.Name)
	full := typeName(e.Type) + "::" + name
	o, listed := staticMethods[full]
	switch {
	case strings.HasPrefix(full, "net.dns::") && first.Computed && strings.Contains(first.Text, "(") && !strings.Contains(strings.ToLower(first.Text), "hostname"):
		return connects
	case listed:
		return o
	case constructing(e.Type, false) == nil:
		return nil
	case fileReaders[full]:
		r.prints(subject, first, span)
		return nil
	case full == "environment::getenvironmentvariable" || full == "environment::expandenvironmentvariables":
		if first.Computed || isSecretVariable(strings.Trim(first.Text, "%")) {
			return reveals
		}
		return nil
	case strings.HasPrefix(full, "io.file::writeall") && len(e.Args) > 1 && e.Args[1].Text == "":
		return empties
	case strings.HasPrefix(full, "io.file::writeall"):
		return cmp.Or(writingTo(first.Text, effect.Write), writes)
	case full == "io.directory::delete" && len(e.Args) > 1 && !strings.EqualFold(e.Args[1].Text, "$false"), name == "deletedirectory":
		return deletesMany
	case (full == "io.file::copy" || full == "io.file::move") && len(e.Args) > 2:
		return overwrites
	default:
		return methodOutcome(name)
	}
}
