# shellcheck shell=bash
# What the scripts share. Sourcing this moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# shellcheck disable=SC2034  # the scripts that source this use it
build_packages=(g++ gfortran cmake ninja-build ccache pkg-config python3 libboost-dev libcereal-dev
  libcli11-dev libdw-dev libfabric-dev libfmt-dev libhwloc-dev libhwy-dev libpmix-dev
  libtomlplusplus-dev nlohmann-json3-dev)
# MPICH and Open MPI are there to be compared with: their headers for the ABIs, their bindings for
# Fortran, and MPICH's launcher for start-up.
# shellcheck disable=SC2034
test_packages=(libbenchmark-dev libgmock-dev libgtest-dev librapidcheck-dev gdb valgrind
  libmpich-dev mpich libopenmpi-dev bsdutils dpkg-dev file iproute2)

is_debian_12() {
  grep -qsx 'ID=debian' /etc/os-release && grep -qsx 'VERSION_ID="12"' /etc/os-release
}

# Installs those of the named Debian packages that are missing. On another system it lists them.
need() {
  if ! is_debian_12; then
    echo "This is not Debian 12, so nothing is installed for you. You need the likes of: $*"
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  echo "Installing with apt-get: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Runs cmake with these arguments. A new build tree gets Ninja and ccache; an old one keeps its own.
configure() {
  local tools=()
  if command -v ninja >/dev/null; then tools+=(CMAKE_GENERATOR=Ninja); fi
  if command -v ccache >/dev/null; then tools+=(CMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  env "${tools[@]}" cmake -S . --log-level=WARNING "$@"
}

# Builds the tree `build` as it is configured, or without tests if it is new. Prints to stderr.
build_weft() {
  [[ -f build/build.ninja || -f build/Makefile ]] || configure -B build -DBUILD_TESTING=OFF >&2
  cmake --build build --parallel "$(nproc)" >&2
}
