#!/usr/bin/env bash
# Lints and type-checks the page's files, and the GitHub Action. With --write, also formats the page's files.
set -euo pipefail
cd "$(dirname "$0")/.."

with_tools=()
if ! { command -v biome && command -v tsc && command -v actionlint; } >/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "Put biome, tsc and actionlint on PATH, or micromamba, which installs them" >&2
    exit 2
  fi
  [[ -x .tools/web/bin/biome ]] ||
    micromamba create -q -y -p "$PWD/.tools/web" -c conda-forge biome=2.4 typescript actionlint=1.7
  with_tools=(micromamba run -p "$PWD/.tools/web")
fi

"${with_tools[@]}" biome check --error-on-warnings "$@"
"${with_tools[@]}" tsc -p src/web

# actionlint reads steps only in workflows, so the action's are also given to it as one.
mkdir -p build
yq '{on: {workflow_call: {inputs: (.inputs | map_values({type: "string"}))}},
     jobs: {action: {"runs-on": "ubuntu-latest", steps: .runs.steps}}}' action.yml >build/action-steps.yml
"${with_tools[@]}" actionlint build/action-steps.yml
