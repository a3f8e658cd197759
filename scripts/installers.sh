# What the scripts that install tools share. Each function does nothing when its work is done.

# install_debian PACKAGE...
install_debian() {
  [ "$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>&1 | sort -u)" != installed ] || return 0
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 install -y -qq --no-install-recommends "$@" >/dev/null
}

# install_conda FOLDER PROOF ARGUMENT...   FOLDER is under .toolchain/, and PROOF is a file that it then has.
install_conda() {
  local prefix=$PWD/.toolchain/$1 proof=$2
  shift 2
  [ ! -e "$prefix/$proof" ] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install ${prefix#"$PWD"/}: https://mamba.readthedocs.io" >&2
    exit 1
  fi
  echo "Fetching ${prefix#"$PWD"/}" >&2
  # micromamba refuses the folder that an interrupted install leaves.
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >/dev/null && return
  echo "micromamba failed. It needs to reach conda-forge." >&2
  exit 1
}
