#!/usr/bin/env bash
# Runs every CUDA kernel under compute-sanitizer, on a GPU and after a build. Takes the tools to use; by default all.
set -euo pipefail
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- memcheck racecheck synccheck initcheck
for tool; do
  echo "$tool:"
  for program in scripts/every-kernel.js test/kernel/gpu.test.js; do
    compute-sanitizer --tool "$tool" --error-exitcode 1 node "build/$program"
  done
done
