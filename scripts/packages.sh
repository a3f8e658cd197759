#!/usr/bin/env bash
# Installs the Debian packages that the checks need. It needs root.
set -euo pipefail
. "$(dirname "$0")/installers.sh"

packages=(
  gcc g++ git         # the driver test double and the check of layouts; installing from a git URL
  clang-16 lld-16     # the WebAssembly kernels
  python3-numpy python3-scipy python3-h5py ffmpeg # the reference results
  libegl1 libegl-mesa0 libgl1-mesa-dri libopengl0 # textures to record
  xvfb mesa-utils libgles2 default-jdk-headless default-jre libjogl2-java # programs to record
  glmark2-x11 pulseaudio pulseaudio-utils pipewire-bin wireplumber # more to record, and its sound
  mpv melt # players of takes
  chromium fonts-dejavu-core # the report pages
)
install_debian "${packages[@]}"
