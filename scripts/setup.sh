# shellcheck shell=bash
# Set-up shared by the other scripts, which source this file. It writes only to standard error,
# and leaves standard input alone, because both belong to the program that Tenon goes on to run.

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_folder=$checkout/build/release

# packages_in GROUP...: prints those groups of packages.txt, a package a line.
packages_in() {
  local group packages
  while read -r group packages; do
    if [[ " $* " == *" $group "* ]]; then tr -s ' ' '\n' <<<"$packages"; fi
  done <"$checkout/scripts/packages.txt" | sort -u
}

# missing_packages PACKAGE...: prints those that are not installed.
missing_packages() {
  local installed package
  installed=$(dpkg-query --show --showformat='${db:Status-Status}:${Package}\n' "$@" 2>/dev/null) ||
    true
  for package in "$@"; do
    [[ $'\n'$installed$'\n' == *$'\n'"installed:$package"$'\n'* ]] || echo "$package"
  done
}

# install_packages GROUP...
install_packages() {
  local wanted missing as_root=()
  mapfile -t wanted < <(packages_in "$@")
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. Install your system's equivalents of: ${wanted[*]}"
    return
  fi
  mapfile -t missing < <(missing_packages "${wanted[@]}")
  ((${#missing[@]})) || return 0

  echo "Installing Debian packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "error: that needs root, and there is no sudo. As root: apt-get install ${missing[*]}"
      return 1
    fi
    as_root=(sudo)
  fi
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -q
    -o DPkg::Lock::Timeout=300)
  # An unrelated archive that cannot be reached should not stop the installation.
  "${apt[@]}" update || true
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
} </dev/null >&2

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output"
    return 1
  }
} </dev/null >&2

# configure ON|OFF: configures the release preset. OFF leaves out the tests, whose libraries may be
# missing, but never takes them from a build that has them.
configure() {
  if [[ -f $build_folder/build.ninja ]]; then
    if [[ $1 == OFF ]] || grep -q '^BUILD_TESTING:BOOL=ON' "$build_folder/CMakeCache.txt"; then
      return
    fi
  fi
  quietly cmake -S "$checkout" --preset release -DBUILD_TESTING="$1"
}

# Brings all that an installation holds up to date, in silence if it already is.
build_tenon() {
  install_packages build run
  mkdir -p "$build_folder"
  (
    # Several commands may start at once, as under `make -j CC="scripts/tenon cc"`.
    flock 9
    configure OFF
    if [[ -x $build_folder/tenon ]]; then
      quietly cmake --build "$build_folder" --target tenon tenon_c
    else
      echo "Building Tenon"
      cmake --build "$build_folder" --target tenon tenon_c
    fi
  ) 9>"$build_folder/.lock"
} </dev/null >&2

# build_test_program PRESET TARGET: brings one of the programs under tests/ up to date.
build_test_program() {
  install_packages build run test
  mkdir -p "$checkout/build/$1"
  (
    flock 9
    quietly cmake -S "$checkout" --preset "$1" -DBUILD_TESTING=ON
    quietly cmake --build "$checkout/build/$1" --target "$2"
  ) 9>"$checkout/build/$1/.lock"
} </dev/null >&2

# run_harness MODULE ARGUMENT...: becomes one of the Python tools, which install what else they need.
run_harness() {
  command -v python3 >/dev/null || install_packages python
  PYTHONPATH=$checkout/tests exec python3 -m "harness.$1" "${@:2}"
}
