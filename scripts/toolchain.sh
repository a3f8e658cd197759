#!/usr/bin/env bash
# Installs the CUDA headers, NVRTC, ptxas and five Pythons from conda-forge into .toolchain/; with `headers`, only those.
# Only development needs them.
set -euo pipefail
cd "$(dirname "$0")/.."
install() {
  local prefix=$PWD/.toolchain/$1 proof=$2
  shift 2
  [ ! -e "$prefix/$proof" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo 'micromamba is needed to install the CUDA toolchain: https://mamba.readthedocs.io' >&2
    exit 1
  fi
  echo "Fetching ${prefix#"$PWD"/}" >&2
  # micromamba refuses the folder that an interrupted install leaves.
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >/dev/null && return
  echo "micromamba failed. It needs to reach conda-forge." >&2
  exit 1
}
install headers targets/x86_64-linux/include/cufft.h --no-deps \
  cuda-cudart-dev_linux-64=12.4.127 cuda-crt-dev_linux-64=12.4.131 libcufft-dev=11.2.1.3 cuda-nvml-dev=12.4.127
install cupti targets/x86_64-linux/include/cupti.h --no-deps cuda-cupti-dev=12.4.127
[ "${1-}" != headers ] || exit 0
# PTX from NVRTC 12.0 loads on every driver from 525 on.
install nvrtc lib/libnvrtc.so.12 cuda-nvrtc=12.0.76
# The last ptxas that assembles for compute 6.0 as well as 12.0.
install ptxas bin/ptxas --no-deps cuda-nvcc-tools=12.9.86
# The library that goes inside programs reads the frames of each of these.
for version in 3.10 3.11 3.12 3.13 3.14; do install "python$version" bin/python "python=$version"; done
# Results are compared with those of NumPy 2.1 or later, which Debian 12 does not have.
python3 -c 'import numpy, scipy; numpy.cumulative_sum' 2>/dev/null || install numpy bin/python python=3.12 'numpy>=2.3' scipy
