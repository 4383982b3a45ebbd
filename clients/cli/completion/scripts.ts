/**
 * Each script runs `fleetgate __complete -- WORD… :CURRENT`, so it does not have to change when the commands do.
 * That command prints one line for each candidate: the word, a tab and a description. If it prints no line, the script
 * completes file names. CURRENT has a colon as its prefix because PowerShell drops an empty argument.
 */
export const COMPLETION_SCRIPTS = {
  bash: `_fleetgate() {
  local current=\${COMP_WORDS[COMP_CWORD]} word rest
  [[ $current == = ]] && current=
  COMPREPLY=()
  while IFS=$'\\t' read -r word rest; do
    [[ -n $word ]] && COMPREPLY+=("$word")
  done <<< "$(fleetgate __complete -- "\${COMP_WORDS[@]:1:COMP_CWORD-1}" ":$current" 2>/dev/null)"
  return 0
}
complete -o default -F _fleetgate fleetgate
`,

  zsh: `#compdef fleetgate
_fleetgate() {
  local -a found
  found=(\${(f)"$(fleetgate __complete -- "\${(@Q)words[2,CURRENT-1]}" ":$PREFIX" 2>/dev/null)"})
  found=(\${\${\${found//:/\\\\:}/$'\\t'/:}%:})
  if (( $#found )); then _describe fleetgate found; else _files; fi
}
if [[ $funcstack[1] == _fleetgate ]]; then _fleetgate "$@"; else compdef _fleetgate fleetgate; fi
`,

  fish: `function __fleetgate_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -e words[1]
    set -l found (fleetgate __complete -- $words ":$current" 2>/dev/null)
    if set -q found[1]
        printf '%s\\n' $found
    else
        __fish_complete_path "$current"
    end
end
complete -c fleetgate -f -a '(__fleetgate_complete)'
`,

  powershell: `Register-ArgumentCompleter -Native -CommandName fleetgate -ScriptBlock {
  param($current, $command, $cursor)
  $words = @($command.CommandElements | Select-Object -Skip 1 |
    Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { $_.Extent.Text })
  fleetgate __complete '--' @words ":$current" 2>$null | ForEach-Object {
    $word, $description = $_ -split "\`t", 2
    if (-not $description) { $description = $word }
    [System.Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', $description)
  }
}
`,
};

export type CompletionShell = keyof typeof COMPLETION_SCRIPTS;
