#!/usr/bin/env bash
# Builds the portable wheel into build/packages. The argument is the folder of the clang and lld to build it with.
#
# The programs are linked statically against Debian unstable's LLVM 23, which is unpacked here and not installed.
# The tuner's worker has to load the machine's HIP runtime, and so its C library too. It is built apart, against
# conda-forge's glibc 2.28.
set -euo pipefail

readonly compilers=$1 sysroots=$PWD/build/sysroots
readonly unstable=$sysroots/unstable old_glibc=$sysroots/glibc-2.28
readonly notices=$sysroots/notices environment=$sysroots/python
readonly toolchain=(-GNinja -DCMAKE_BUILD_TYPE=Release
  "-DCMAKE_C_COMPILER=$compilers/clang" "-DCMAKE_CXX_COMPILER=$compilers/clang++")

unpack_unstable() {
  local state=$unstable.apt package
  mkdir -p "$state"/{lists,archives}/partial "$unstable/usr/lib" "$unstable/usr/lib64"
  # Ninja shortens lib/../include without following the link, and would take every header for missing.
  ln -s usr/lib usr/lib64 usr/include "$unstable"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "${COEXEC_DEBIAN_MIRROR:-http://deb.debian.org/debian} unstable main" >"$state/sources.list"
  : >"$state/status"
  local apt=(apt-get -qq -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update --error-on=any
  # The g++ metapackage names the current libstdc++. base-files has the texts of the common licences.
  "${apt[@]}" install --yes --download-only --no-install-recommends \
    llvm-23-dev g++ libsqlite3-dev libzstd-dev zlib1g-dev base-files
  for package in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink --directory "$unstable"
    dpkg-deb --show "$package" >>"$unstable/versions"
  done
  rm -r "$state"
}

unpack_old_glibc() {
  micromamba create --quiet --yes -p "$old_glibc" -c conda-forge \
    llvmdev=22 sysroot_linux-64=2.28 libstdcxx-devel_linux-64=15 libgcc-devel_linux-64=15 libsqlite zlib
}

make_environment() {
  python3 -m venv "$environment"
  "$environment/bin/pip" install --quiet --disable-pip-version-check build wheel
}

# once FOLDER COMMAND: an interrupted attempt starts again.
once() {
  [[ ! -f "$1/finished" ]] || return 0
  rm -rf "$1" "$1.apt"
  "$2"
  touch "$1/finished"
}

build_worker() {
  local gcc=("$old_glibc"/lib/gcc/*/*)
  cmake -B build/portable-worker --log-level=WARNING "${toolchain[@]}" \
    "-DCMAKE_PREFIX_PATH=$old_glibc" "-DLLVM_DIR=$old_glibc/lib/cmake/llvm" \
    "-DCMAKE_SYSROOT=$old_glibc/x86_64-conda-linux-gnu/sysroot" \
    "-DCMAKE_C_FLAGS=--gcc-install-dir=${gcc[0]}" "-DCMAKE_CXX_FLAGS=--gcc-install-dir=${gcc[0]}" \
    "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld -static-libstdc++ -static-libgcc -s" >/dev/null
  cmake --build build/portable-worker --target coexec-tune-worker
}

collect_notices() {
  local package
  rm -rf "$notices"
  mkdir -p "$notices"
  for package in llvm-23-dev libc6-dev libstdc++6 libsqlite3-dev libzstd-dev zlib1g-dev; do
    { grep "^${package}[:[:space:]]" "$unstable/versions"; echo; cat "$unstable/usr/share/doc/$package/copyright"; } \
      >"$notices/$package"
  done
  cp "$unstable"/usr/share/common-licenses/{Apache-2.0,GPL-2,GPL-3,LGPL-2.1} tools/scripts/wheel-notice.md "$notices"
}

build_wheel() {
  local option options=()
  for option in "${toolchain[@]}" -DCOEXEC_STATIC=ON -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld \
    "-DCMAKE_SYSROOT=$unstable" "-DLLVM_DIR=$unstable/usr/lib/llvm-23/lib/cmake/llvm" \
    "-DCOEXEC_WORKER=$PWD/build/portable-worker/bin/coexec-tune-worker" "-DCOEXEC_NOTICES=$notices"; do
    options+=("-Ccmake.args=$option")
  done
  "$environment/bin/python" -m build --wheel --outdir "$sysroots" -Cbuild-dir=build/portable "${options[@]}"
  local tagged
  tagged=$("$environment/bin/wheel" tags --remove --platform-tag manylinux_2_28_x86_64 "$sysroots"/coexec-*-linux_*.whl)
  mkdir -p build/packages
  mv "$sysroots/$tagged" build/packages
  echo "Wrote build/packages/$tagged"
}

if [[ "$(uname -m)" != x86_64 ]] || ! command -v micromamba >/dev/null || ! command -v dpkg-deb >/dev/null; then
  echo "tools/dev: the wheel is built on Debian for x86-64, with micromamba in PATH." >&2
  echo "Elsewhere, 'pip install .' builds against an installed LLVM." >&2
  exit 1
fi
once "$unstable" unpack_unstable
once "$old_glibc" unpack_old_glibc
once "$environment" make_environment
build_worker
collect_notices
build_wheel
