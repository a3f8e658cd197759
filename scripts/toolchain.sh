#!/usr/bin/env bash
# Installs NVRTC, the CUDA headers and five Pythons from conda-forge into .toolchain/. Only development needs them.
set -euo pipefail
cd "$(dirname "$0")/.."
if ! command -v micromamba >/dev/null; then
  echo 'micromamba is needed to install the CUDA toolchain: https://mamba.readthedocs.io' >&2
  exit 1
fi
install() {
  local prefix=$PWD/.toolchain/$1 proof=$2
  shift 2
  [ -e "$prefix/$proof" ] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >/dev/null
}
# PTX from NVRTC 12.0 loads on every driver from 525 on.
install nvrtc lib/libnvrtc.so.12 cuda-nvrtc=12.0.76
install headers targets/x86_64-linux/include/cufft.h --no-deps \
  cuda-cudart-dev_linux-64=12.4.127 cuda-crt-dev_linux-64=12.4.131 libcufft-dev=11.2.1.3 cuda-nvml-dev=12.4.127
install cupti targets/x86_64-linux/include/cupti.h --no-deps cuda-cupti-dev=12.4.127
# The library that goes inside programs reads the frames of each of these.
for version in 3.10 3.11 3.12 3.13 3.14; do install "python$version" bin/python "python=$version"; done
