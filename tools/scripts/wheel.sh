#!/usr/bin/env bash
# Builds the portable wheel into build/packages. The argument is the folder of the clang and lld to build it with.
#
# The programs hold the archives of Debian unstable's LLVM 23, which is unpacked here and not installed. They are built
# against conda-forge's glibc 2.28, and use the machine's: a copy inside them would put the LGPL's duties on whoever
# passes the wheel on.
set -euo pipefail

readonly compilers=$1 sysroots=$PWD/build/sysroots
readonly unstable=$sysroots/unstable manylinux=$sysroots/manylinux_2_28 environment=$sysroots/packaging
readonly sysroot=$manylinux/x86_64-conda-linux-gnu/sysroot staging=build/portable-staging

make_environment() {
  python3 -m venv "$environment"
  "$environment/bin/pip" install --quiet --disable-pip-version-check build wheel 'py-rattler==0.30.*'
}

unpack_unstable() {
  local state=$unstable.downloads package
  mkdir -p "$state"/{lists,archives}/partial "$unstable/usr/lib" "$unstable/usr/lib64"
  ln -s usr/lib usr/lib64 "$unstable"
  echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
    "${COEXEC_DEBIAN_MIRROR:-http://deb.debian.org/debian} unstable main" >"$state/sources.list"
  : >"$state/status"
  local apt=(apt-get -qq -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
    -o "Dir::Etc::SourceList=$state/sources.list" -o Dir::Etc::SourceParts=/dev/null -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update --error-on=any
  # base-files has the texts of the common licences.
  "${apt[@]}" install --yes --download-only --no-install-recommends \
    llvm-23-dev libsqlite3-dev libzstd-dev zlib1g-dev base-files
  for package in "$state"/archives/*.deb; do
    dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink --directory "$unstable"
    dpkg-deb --show "$package" >>"$unstable/versions"
  done
}

unpack_manylinux() {
  # libstdc++ must be no older than the one that Debian built LLVM with.
  "$environment/bin/python" tools/scripts/wheel_sysroot.py "${COEXEC_CONDA_CHANNEL:-conda-forge}" \
    "$manylinux" "$manylinux.downloads" sysroot_linux-64=2.28 libstdcxx-devel_linux-64=16 libgcc-devel_linux-64=16
  # One by one, since Debian's glibc is in the same folders.
  ln -sr "$unstable"/usr/lib/x86_64-linux-gnu/lib{sqlite3,z,zstd}.a "$sysroot/usr/lib64"
  ln -sr "$unstable/usr/include/sqlite3.h" "$sysroot/usr/include"
}

# once FOLDER COMMAND: an interrupted attempt starts again.
once() {
  [[ ! -f "$1/finished" ]] || return 0
  rm -rf "$1" "$1.downloads"
  "$2"
  rm -rf "$1.downloads"
  touch "$1/finished"
}

build_wheel() {
  local option options=() gcc=("$manylinux"/lib/gcc/*/*)
  # CMake would keep the libraries that it found in another sysroot.
  grep -qsF "=$sysroot" build/portable/CMakeCache.txt || rm -rf build/portable
  for option in -GNinja -DCMAKE_BUILD_TYPE=Release -DCOEXEC_STATIC=ON \
    "-DCMAKE_C_COMPILER=$compilers/clang" "-DCMAKE_CXX_COMPILER=$compilers/clang++" \
    -DCMAKE_{C,CXX}_FLAGS="--gcc-install-dir=${gcc[0]}" -DCMAKE_{EXE,MODULE}_LINKER_FLAGS=-fuse-ld=lld \
    "-DCMAKE_SYSROOT=$sysroot" "-DLLVM_DIR=$unstable/usr/lib/llvm-23/lib/cmake/llvm"; do
    options+=("-Ccmake.args=$option")
  done
  "$environment/bin/python" -m build --wheel --outdir "$staging" -Cbuild-dir=build/portable "${options[@]}"
}

# collect_notices FOLDER
collect_notices() {
  local package
  mkdir "$1"
  for package in llvm-23-dev libsqlite3-dev libzstd-dev zlib1g-dev; do
    { grep "^${package}[:[:space:]]" "$unstable/versions"; echo; cat "$unstable/usr/share/doc/$package/copyright"; } \
      >"$1/$package"
  done
  # Debian's file leaves out these parts of LLVM, whose first comments have their terms.
  for package in ConvertUTF xxhash; do
    sed '/^#/Q' "$unstable/usr/lib/llvm-23/include/llvm/Support/$package.h" >"$1/llvm-$package"
  done
  # conda-forge's packages have no texts.
  { basename -s .json "$manylinux"/conda-meta/lib{gcc,stdcxx}-devel*; echo
    cat "$unstable/usr/share/doc/libstdc++6/copyright"; } >"$1/gcc"
  cp "$unstable"/usr/share/common-licenses/{Apache-2.0,GPL-3} "$1"
  cp tools/scripts/wheel-notice.md "$1/NOTICE.md"
}

# The notices and the tag hold for this build alone, so pyproject.toml cannot state them.
label_wheel() {
  "$environment/bin/wheel" unpack --dest "$staging" "$staging"/*.whl >/dev/null
  local info=("$staging"/*/*.dist-info) files
  collect_notices "${info[0]}/licenses"
  files=$(cd "${info[0]}/licenses" && printf '\\nLicense-File: %s' *)
  sed -i "1s/^Metadata-Version: 2\.[1-3]$/Metadata-Version: 2.4/; 1s/$/$files/" "${info[0]}/METADATA"
  sed -i '/^Tag: /s/-linux_x86_64$/-manylinux_2_28_x86_64/' "${info[0]}/WHEEL"
  mkdir -p build/packages
  "$environment/bin/wheel" pack --dest-dir build/packages "$(dirname "${info[0]}")"
}

if [[ "$(uname -m)" != x86_64 ]] || ! command -v dpkg-deb >/dev/null; then
  echo "tools/dev: the wheel is built on Debian for x86-64." >&2
  echo "Elsewhere, 'pip install .' builds against an installed LLVM." >&2
  exit 1
fi
once "$environment" make_environment
once "$unstable" unpack_unstable
once "$manylinux" unpack_manylinux
rm -rf "$staging"
build_wheel
label_wheel
rm -r "$staging"
