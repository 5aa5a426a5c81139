# Runs the one command on its input. This is passed as an argument, so it has no double quotes.
[Console]::OutputEncoding = $OutputEncoding = [Text.UTF8Encoding]::new($false)
$ProgressPreference = 'SilentlyContinue'
# Loads the common modules and the formatter while there is no command yet.
$null = Get-Item -LiteralPath . | Select-Object Name | Sort-Object Name | ForEach-Object { $_ } | Out-String -Stream
$reinsMessage = ([string][Console]::In.ReadLine()).Split(' ')
if ($reinsMessage[2] -ne 'end') { exit 125 }
$reinsFailed = $false
try {
    Set-Location -LiteralPath ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($reinsMessage[0]))) -ErrorAction Stop
    [Environment]::CurrentDirectory = $PWD.ProviderPath
    # An error that ends the command is caught inside the pipeline, so that the formatter still writes what it holds.
    & { try { & ([scriptblock]::Create([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String($reinsMessage[1])))) } catch { $_ } } 2>&1 |
        ForEach-Object {
            if ($_ -isnot [Management.Automation.ErrorRecord]) { return , $_ }
            if ($_.FullyQualifiedErrorId -like 'NativeCommandError*') { return $_.Exception.Message }
            $reinsFailed = $true
            ($_.CategoryInfo.Activity + ': ' + $_).TrimStart(':', ' ')
        } | Out-String -Stream -Width 200 | ForEach-Object { [Console]::WriteLine($_) }
} catch {
    $reinsFailed = $true
    [Console]::WriteLine($_.ToString())
} finally {
    [IO.File]::WriteAllText([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('REPORT')), (Get-Location -PSProvider FileSystem).ProviderPath)
}
if ($LASTEXITCODE) { exit $LASTEXITCODE }
exit [int]$reinsFailed
