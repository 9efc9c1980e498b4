# shellcheck shell=bash
# Sourced by the scripts in bin/. Progress goes to standard error, so that standard output stays the program's.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/spinir

say() { echo "spinir: $*" >&2; }

die() {
  say "$@"
  exit 1
}

# Prints the prefix of the conda environment that a file describes. It is named after the file's contents, so that
# checkouts share it.
conda_environment() {
  local file=$1 prefix client
  prefix=$cache/env-$(sha256sum <"$file" | cut -c1-16)
  [[ -e $prefix/.complete ]] || (
    client=$(type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}" | head -n 1) || true
    [[ $client ]] ||
      die "the packages in ${file#"$root"/} need a conda client: install micromamba (https://mamba.readthedocs.io)," \
        "mamba or conda"
    mkdir -p "$cache" && exec 9>"$prefix.lock" && flock 9 || exit
    [[ -e $prefix/.complete ]] && exit
    say "installing the packages of ${file#"$root"/} into $prefix"
    rm -rf "$prefix"
    "$client" env create --yes --quiet --prefix "$prefix" --file "$file" >&2 && touch "$prefix/.complete"
  ) || return
  echo "$prefix"
}

# Puts the pinned packages first, and lets ccache find what another checkout compiled.
enter_environment() {
  environment=$(conda_environment "$root/environment.yml")
  export PATH=$environment/bin:$PATH
  export PKG_CONFIG_PATH=$environment/lib/pkgconfig:$environment/share/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
  export CCACHE_DIR=${CCACHE_DIR:-$cache/ccache} CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}

# Usage: want_debian_packages PURPOSE PACKAGE...
# The packages are optional, so where they cannot be installed this only names them.
want_debian_packages() {
  local purpose=$1 package missing=()
  for package in "${@:2}"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID == 0)) && type -P apt-get >/dev/null; then
    say "installing ${missing[*]}"
    apt-get update -qq >&2 &&
      DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2 && return
  fi
  say "for $purpose, install Debian's ${missing[*]} or your system's equivalent"
}

# Usage: configure NAME MESON_OPTION...
# Sets `build` to an up-to-date build directory, and holds its lock on descriptor 8.
configure() {
  build=$root/build/$1
  mkdir -p "$root/build"
  exec 8>"$build.lock"
  flock 8
  local settings="$root $environment $*" log
  if [[ $(cat "$build/settings" 2>/dev/null) != "$settings" ]]; then
    [[ ${CXX:-} ]] || type -P c++ >/dev/null || die "install a C++20 compiler: GCC 12 or Clang 14, or later"
    want_debian_packages "OpenCL's built-in functions" libclc-15
    say "configuring build/$1"
    rm -rf "$build"
    log=$(meson setup "${@:2}" "$build" "$root" 2>&1) || die "$log"
    echo "$settings" >"$build/settings"
  fi
  make_targets build.ninja
}

# The tests and the linters see optimised code with its assertions on.
configure_tests() { configure test -Doptimization=1 -Ddebug=false -Db_ndebug=false; }

# Silent when there is nothing to do. Progress shows on a terminal alone.
make_targets() {
  [[ $(ninja -C "$build" -n "$@" 2>&1) == *"no work to do"* ]] && return
  if [[ -t 2 ]]; then ninja -C "$build" "$@" >&2; else ninja -C "$build" --quiet "$@" >&2; fi
}

# Prints the directory that has a release of the Vulkan layer and its manifest. Run it in a subshell.
build_layer() {
  set -e
  enter_environment
  configure release -Dtests=false
  make_targets src/drivers/layer/libVkLayer_spinir_recompile.so
  echo "$build/src/drivers/layer"
}

# The same for the OpenCL driver and its spinir.icd.
build_opencl() {
  set -e
  enter_environment
  configure release -Dtests=false
  want_debian_packages "building OpenCL C" libclc-15 clang-15 llvm-spirv-15 ocl-icd-libopencl1
  make_targets src/drivers/opencl/libspinir-opencl.so
  echo "$build/src/drivers/opencl"
}

# The same for the Vulkan driver, but it prints the path of the manifest.
build_vulkan() {
  set -e
  enter_environment
  configure release -Dtests=false
  make_targets src/drivers/vulkan/libvulkan_spinir.so
  echo "$build/src/drivers/vulkan/spinir_icd.json"
}

want_piglit() { want_debian_packages "piglit on Zink" piglit mesa-vulkan-drivers libgl1-mesa-dri libegl1 libgles2; }
