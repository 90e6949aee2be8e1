#!/usr/bin/env bash
# Installs the Debian packages of one group that are missing.
set -euo pipefail

case "$1" in
  build) packages=(cmake ninja-build g++ clang-19 lld-19 llvm-19-dev libcli11-dev libfmt-dev libzstd-dev
                   liblz4-dev zlib1g-dev libre2-dev libarchive-dev nettle-dev liblzma-dev libbz2-dev
                   rapidjson-dev libtomlplusplus-dev) ;;
  test) packages=(libgtest-dev libgmock-dev librapidcheck-dev time python3-venv git chromium
                  fonts-dejavu-core cmark-gfm zsh fish jq yq dpkg-dev file curl) ;;
  sanitizers) packages=(libclang-rt-19-dev) ;;
  lint) packages=(git clang-format-19 clang-tidy-19 shellcheck yq) ;;
  bench) packages=(hyperfine time python3 python3-pip chromium fonts-dejavu-core) ;;
  action) packages=(curl ca-certificates jq) ;;
  packages) packages=(dpkg-dev file) ;;
  pip) packages=(python3-venv) ;;
  *) echo "unknown group: $1" >&2; exit 2 ;;
esac

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian: make sure that you have the equivalents of ${packages[*]}" >&2
  exit 0
fi
missing=()
for package in "${packages[@]}"; do
  [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
