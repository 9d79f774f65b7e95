#!/usr/bin/env bash
# Runs the README's two commands on the last commit, as an ordinary user of a bare Debian that has only
# git, curl and certificates. It needs root, debootstrap, 15 GB of disk and up to an hour.
#   bare_root_test.sh [MICROMAMBA]    a copy of the pinned micromamba, to be fetched in its place
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
if [[ -z "${INSIDE:-}" ]]; then
  root=$(mktemp -d)
  trap 'rm -rf --one-file-system "$root"' EXIT
  INSIDE=$root unshare --mount --pid --fork --kill-child "$0" "$@"
  exit
fi
root=$INSIDE
chmod 755 "$root"
mount --bind "$root" "$root"
# A network with certificates of its own needs them there too.
mkdir -p "$root/usr/local/share"
cp -r /usr/local/share/ca-certificates "$root/usr/local/share"
debootstrap --variant=minbase --include=git,curl,ca-certificates bookworm "$root" >/dev/null
cp /etc/hosts "$root/etc"
mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev"
mount --rbind /sys "$root/sys"
chroot "$root" useradd --create-home reader
git clone --quiet --no-hardlinks "$(dirname "$0")/../.." "$root/home/reader/verbatim"
chroot "$root" chown -R reader: /home/reader
settings=(HOME=/home/reader USER=reader PATH=/usr/bin:/bin)
if (($# > 0)); then
  cp "$1" "$root/srv/micromamba"
  settings+=(VERBATIM_MICROMAMBA_URL=file:///srv/micromamba)
fi
chroot --userspec=reader:reader "$root" env -i -C /home/reader/verbatim "${settings[@]}" bash -ec '
  time ./bazel run //experiments:quickstart
  time ./bazel test //...'
