#!/usr/bin/env bash
# Runs every formatter and linter, with warnings as errors. `make lint` installs them first.
set -euo pipefail
cd "$(dirname "$0")/.."
files() { git ls-files -z -co --exclude-standard "$@"; }

files '*.cpp' '*.h' | xargs -0 clang-format-19 --dry-run -Werror
files '*.sh' '*.bash' .ci/run | xargs -0 shellcheck
files '*.py' | xargs -0 .tools/venv/bin/ruff format --quiet --no-cache --diff
files '*.py' | xargs -0 .tools/venv/bin/ruff check --quiet --no-cache
files '*.py' ':!tests' | xargs -0 .tools/venv/bin/mypy --cache-dir build/mypy
python3 scripts/check_layers.py
scripts/lint_web.sh
files '*.cpp' | xargs -0 -n 1 -P "$(nproc)" clang-tidy-19 -p build --quiet 2>&1 | { grep -v ' generated\.$' || true; }
