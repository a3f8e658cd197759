#!/usr/bin/env bash
# Installs the CUDA headers, NVRTC, ptxas and five Pythons from conda-forge into .toolchain/; with `headers`, only those.
# Only development needs them.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/installers.sh

install_conda headers targets/x86_64-linux/include/nvml.h --no-deps \
  cuda-cudart-dev_linux-64=12.4.127 cuda-crt-dev_linux-64=12.4.131 cuda-nvml-dev=12.4.127
install_conda cupti targets/x86_64-linux/include/cupti.h --no-deps cuda-cupti-dev=12.4.127
[ "${1-}" != headers ] || exit 0
# PTX from NVRTC 12.0 loads on every driver from 525 on.
install_conda nvrtc lib/libnvrtc.so.12 cuda-nvrtc=12.0.76
# The last ptxas that assembles for compute 6.0 as well as 12.0.
install_conda ptxas bin/ptxas --no-deps cuda-nvcc-tools=12.9.86
# The library that goes inside programs reads the frames of each of these.
for version in 3.10 3.11 3.12 3.13 3.14; do install_conda "python$version" bin/python "python=$version"; done
# Results are compared with those of NumPy 2.1 or later, which Debian 12 does not have.
python3 -c 'import numpy, scipy; numpy.cumulative_sum' 2>/dev/null || install_conda numpy bin/python python=3.12 'numpy>=2.3' scipy
