#!/usr/bin/env bash
# A compiler launcher that takes each object from $KERNFIT_BUILD, so that a test of pip compiles nothing twice.
set -euo pipefail
previous=
for word; do
  if [[ $previous == -o && -f $KERNFIT_BUILD/$word ]]; then exec cp "$KERNFIT_BUILD/$word" "$word"; fi
  previous=$word
done
exec "$@"
