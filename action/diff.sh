#!/usr/bin/env bash
# Runs `kernfit diff` on the inputs of action.yml, and posts the result.
set -euo pipefail
here=$(dirname "$0")
report=$(mktemp -p "$RUNNER_TEMP")

for input in COMMENT FAIL; do
  [[ ${!input} == true || ${!input} == false ]] || { echo "::error::'${input,,}' must be true or false"; exit 2; }
done
# xargs splits at spaces and honours quotes, and expands nothing.
xargs -r printf '%s\0' <<<"$OPTIONS" >"$report"
mapfile -d '' words <"$report"

status=0
compare() {
  kernfit diff "${words[@]}" "$@" -- "$BASELINE" "$BUILD" || status=$?
  ((status <= 1 || status == 3)) || exit "$status"
}
compare --format markdown -o "$report"
[[ -z $HTML ]] || compare --format html -o "$HTML"
[[ -z $SARIF ]] || compare --format sarif -o "$SARIF"

# The runner would obey a workflow command inside a kernel's name.
echo "::stop-commands::${pause:=$SRANDOM$SRANDOM}"
compare
echo "::$pause::"

cat "$report" >>"$GITHUB_STEP_SUMMARY"
echo "regressed=$( ((status == 1)) && echo true || echo false)" >>"$GITHUB_OUTPUT"
if [[ $COMMENT == true && -n $PULL_REQUEST ]]; then
  "$here/comment.sh" "$report" ||
    echo "::warning::Could not comment, so the result is only in the job's summary. The job needs" \
      "'pull-requests: write', which a fork's pull request never gets."
fi
[[ $FAIL == false ]] || exit "$status"
