#!/usr/bin/env bash
# Runs the pip of the project's own environment, .tools/venv, which it makes if need be.
set -euo pipefail
root=$(dirname "$0")/..
if [[ ! -x $root/.tools/venv/bin/pip ]]; then
  "$root/scripts/install_packages.sh" pip
  python3 -m venv "$root/.tools/venv"
fi
exec "$root/.tools/venv/bin/pip" --disable-pip-version-check "$@"
