# For each line of a file, a JSON string, prints what PowerShell's own parser sees. It runs none of them.
param($Path)
$ErrorActionPreference = 'Stop'
Add-Type -TypeDefinition @'
using System.Collections.Generic;
using System.Management.Automation.Language;
using System.Text.Json;

public static class Oracle {
    public static void Print(string path) {
        foreach (var line in System.IO.File.ReadLines(path))
            System.Console.WriteLine(JsonSerializer.Serialize(Read(JsonSerializer.Deserialize<string>(line))));
    }

    static string[] Read(string source) {
        var tree = Parser.ParseInput(source, out _, out var errors);
        if (errors.Length > 0) return null;
        var seen = new List<string>();
        foreach (var node in tree.FindAll(_ => true, true)) {
            if (node is CommandAst command) seen.Add("command " + (command.CommandElements[0] as StringConstantExpressionAst)?.Value);
            if (node is InvokeMemberExpressionAst call) seen.Add("method " + (call.Member as StringConstantExpressionAst)?.Value);
            if (node is FileRedirectionAst) seen.Add("redirect");
            if (node is AssignmentStatementAst) seen.Add("assign");
        }
        return seen.ToArray();
    }
}
'@
[Oracle]::Print($Path)
