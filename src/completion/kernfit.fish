# kernfit itself says what can follow. Where it offers nothing, file names do.
function __kernfit_offers
    set -l current (commandline -ct)
    kernfit completion -- (commandline -opc)[2..] "$current" 2>/dev/null
end
complete -c kernfit -n 'count (__kernfit_offers) >/dev/null' -f -a '(__kernfit_offers)'
