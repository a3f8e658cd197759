#!/usr/bin/env bash
# Installs what the tests of Windows need: Debian's Wine and mingw-w64, which needs root, and in .toolchain/windows/
# conda-forge's Node, Python and JDK for Windows, and a Wine prefix of which each test file takes a copy.
set -euo pipefail
cd "$(dirname "$0")/.."
. scripts/installers.sh

install_debian wine wine64 gcc-mingw-w64-x86-64-win32
install_conda windows/node node.exe --platform win-64 nodejs=22
install_conda windows/python python.exe --platform win-64 python=3.12
install_conda windows/java Library/lib/jvm/bin/java.exe --platform win-64 openjdk=17

export WINEPREFIX=$PWD/.toolchain/windows/prefix
[ ! -e "$WINEPREFIX/ready" ] || exit 0
echo 'Making a Wine prefix' >&2
rm -rf "$WINEPREFIX"
# Without .NET and the browser engine, Wine has nothing that it would download.
export WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
unset DISPLAY
wineboot --init 2>/dev/null
# Node refuses the Windows 7 that Wine 8 claims to be.
wine winecfg -v win10
wineserver --wait
echo disable >"$WINEPREFIX/.update-timestamp"
touch "$WINEPREFIX/ready"
