#!/usr/bin/env bash
# Runs tools/dev with these arguments in a tree of Debian unstable, which has LLVM 23. Needs root.
set -euo pipefail

root=${COEXEC_UNSTABLE_ROOT:-$PWD/build/unstable}
if [[ ! -f "$root/ready" ]]; then
  debootstrap --variant=minbase unstable "$root"
  touch "$root/ready"
fi
mkdir -p "$root/coexec" "$root/coexec-build" build
cp /etc/hosts "$root/etc/hosts"
# The tree trusts the certificates that this machine has added.
mkdir -p "$root/usr/local/share"
cp -r /usr/local/share/ca-certificates "$root/usr/local/share/" 2>/dev/null || true
[[ ! -x "$root/usr/sbin/update-ca-certificates" ]] || chroot "$root" update-ca-certificates >/dev/null

# The mounts end with their namespace, so removing build/ cannot follow them.
exec unshare --mount bash -euc '
  mount --bind . "$0/coexec"
  mount --bind "$0/coexec-build" "$0/coexec/build"
  mount --rbind /dev "$0/dev"
  mount --rbind /proc "$0/proc"
  mount --rbind /sys "$0/sys"
  exec chroot "$0" env -u LLVM_CONFIG COEXEC_LLVM_MAJOR=23 /coexec/tools/dev "$@"' "$root" "$@"
