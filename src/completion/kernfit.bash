# shellcheck shell=bash
# kernfit itself says what can follow. Where it offers nothing, file names do.
_kernfit() {
  local word
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    COMPREPLY+=("$word")
  done < <(kernfit completion -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -o bashdefault -F _kernfit kernfit
