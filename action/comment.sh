#!/usr/bin/env bash
# Keeps one comment on the pull request up to date with the Markdown in $1.
set -euo pipefail
shopt -s inherit_errexit
"$(dirname "$0")/../scripts/install_packages.sh" action
marker="<!-- kernfit $(jq -rn 'env.NAME | @base64') -->"

api() {
  # The token goes through a file, to stay out of the list of processes.
  curl --silent --show-error --fail --max-time 60 --header @<(echo "Authorization: Bearer $TOKEN") \
    --header 'Content-Type: application/json' "${@:2}" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues/$1"
}

earlier=
for ((page = 1; ${#earlier} == 0; page++)); do
  comments=$(api "$PULL_REQUEST/comments?per_page=100&page=$page")
  [[ $(jq length <<<"$comments") != 0 ]] || break
  earlier=$(jq --arg marker "$marker" \
    'first(.[] | select(.user.type == "Bot" and (.body | startswith($marker))) | .id)' <<<"$comments")
done
# Most pull requests change no kernel, and get no comment.
[[ -n $earlier || $(head -n 1 "$1") != '### No kernel changed' ]] || exit 0

# GitHub refuses a comment of more than 65,536 characters.
body=$(jq -Rs --arg marker "$marker" '
  if length > 60000 then (.[:60000] | split("\n")[:-1] | join("\n")) + "\n\nThe summary of the job has the rest."
  else . end | {body: "\($marker)\n<p><b>\(env.NAME | gsub("\\s+"; " ") | @html)</b></p>\n\n\(.)"}' "$1")
if [[ -n $earlier ]]; then
  api "comments/$earlier" --request PATCH --data-binary @- <<<"$body" >/dev/null
else
  api "$PULL_REQUEST/comments" --data-binary @- <<<"$body" >/dev/null
fi
