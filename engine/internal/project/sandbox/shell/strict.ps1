# Runs $env:TRIAD_COMMAND, and exits with the status of its first failure. PowerShell alone reports only the last step.
$triadCommand = $env:TRIAD_COMMAND
$env:TRIAD_COMMAND = $env:TRIAD_SCRIPT = $null
$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$OutputEncoding = [Text.UTF8Encoding]::new($false)

$triadTokens = $triadErrors = $null
$null = [Management.Automation.Language.Parser]::ParseInput($triadCommand, [ref]$triadTokens, [ref]$triadErrors)
if ($triadErrors) {
    [Console]::Error.WriteLine('PowerShell cannot read the command: ' + $triadErrors[0].Message)
    exit 2
}
# Under 2>&1, Windows PowerShell takes each line of stderr for an error. Both streams are kept in any case.
if ($PSVersionTable.PSVersion.Major -lt 7) {
    foreach ($triadToken in $triadTokens | Where-Object Text -eq '2>&1') {
        $triadCommand = $triadCommand.Remove($triadToken.Extent.StartOffset, 4).Insert($triadToken.Extent.StartOffset, '    ')
    }
}

# The validator sees the status of every program, in lists and pipes too.
$global:triadStatus = 0
[ValidateScript({ if (-not $global:triadStatus) { $global:triadStatus = $_ }; $true })]$global:LASTEXITCODE = 0
try {
    & ([scriptblock]::Create($triadCommand)) | Out-Default
} catch {
    [Console]::Error.WriteLine($_.ToString())
    $global:LASTEXITCODE = if ($_.Exception -is [Management.Automation.CommandNotFoundException]) { 127 } else { 1 }
} finally {
    if ($global:triadStatus) { exit $global:triadStatus }
}
exit 0
