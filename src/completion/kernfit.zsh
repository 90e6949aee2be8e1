#compdef kernfit
# kernfit itself says what can follow. Where it offers nothing, file names do.
_kernfit() {
  local -a offers
  offers=(${(f)"$(kernfit completion -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  offers=(${${offers%$'\t'}/$'\t'/:})
  if (( $#offers )); then
    _describe kernfit offers
  else
    compset -P '--*='
    _files
  fi
}
# This file is either the body of the function, found on fpath, or is sourced.
if [[ $funcstack[1] == _kernfit ]]; then _kernfit "$@"; else compdef _kernfit kernfit; fi
