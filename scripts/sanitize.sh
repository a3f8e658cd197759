#!/usr/bin/env bash
# usage: sanitize.sh [generated|shipped] [TOOL...]
# Runs the CUDA kernels under compute-sanitizer, on a GPU and after a build. By default both kinds, with every tool.
set -euo pipefail
cd "$(dirname "$0")/.."
kinds=(generated shipped)
case "${1-}" in generated | shipped) kinds=("$1") && shift ;; esac
[ $# -gt 0 ] || set -- memcheck racecheck synccheck initcheck
for tool; do
  echo "$tool:"
  compute-sanitizer --tool "$tool" --error-exitcode 1 node build/scripts/every-kernel.js "${kinds[@]}"
done
