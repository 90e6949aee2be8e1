#!/usr/bin/env bash
# `plan` names the cache entry, unless the job has installed kernfit itself. `build` fills it.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix=$RUNNER_TEMP/kernfit

if [[ $1 == build ]]; then
  make
  cmake --install build --strip --prefix "$prefix"
elif ! command -v kernfit; then
  sources=$(find CMakeLists.txt cmake src -type f -print0 | sort -z | xargs -0 cat /etc/os-release | sha256sum)
  printf 'key=kernfit-%s-%s\nprefix=%s\n' "$(uname -m)" "${sources%% *}" "$prefix" >>"$GITHUB_OUTPUT"
  echo "$prefix/bin" >>"$GITHUB_PATH"
fi
