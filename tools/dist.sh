#!/usr/bin/env bash
# Packs a program with the libraries that it loads and their licences, to run wherever it is put.
#   dist.sh ARCHIVE PROGRAM PREFIX LICENCE
set -euo pipefail
archive=$1 program=$2 prefix=$3 licence=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/verbatim
mkdir -p "$root/licences"
install -m 644 "$licence" "$root/LICENSE"

fail() {
  echo "dist: $*" >&2
  exit 1
}
"$(dirname "${BASH_SOURCE[0]}")/relocate.sh" "$root" "$prefix" "$program" >"$work/taken"

# A package's licence texts lie in the installer's cache, and not in the environment.
value() { sed -n "s/^ *\"$1\": \"\(.*\)\",\{0,1\}\$/\1/p" "$2" | sed -n 1p; }
# shellcheck disable=SC2062
mapfile -t records < <(sed 's/.*/"&"/' "$work/taken" | grep -lFf - "$prefix"/conda-meta/*.json)
# Only its headers are used, and they are compiled in.
records+=("$prefix"/conda-meta/libhwy-*.json)
for record in $(printf '%s\n' "${records[@]}" | sort -u); do
  package=$(basename "$record" .json)
  unpacked=$(value extracted_package_dir "$record")
  [[ -d "$unpacked/info" ]] || fail "the package cache has lost $package; remove $prefix and build again"
  if [[ -d "$unpacked/info/licenses" ]]; then
    cp -RL "$unpacked/info/licenses" "$root/licences/$package"
  elif [[ -d "$unpacked/share/licenses" ]]; then
    cp -RL "$unpacked/share/licenses" "$root/licences/$package"
  else
    echo "dist: $package has no licence text" >&2
  fi
  echo "$package: $(value license "$record")"
done >"$root/licences/PACKAGES"
cp -RL "$prefix/share/licenses/gcc" "$root/licences/gcc"

find "$root" -exec touch -h -d @0 {} +
(cd "$work" && find verbatim | LC_ALL=C sort |
  "$prefix/bin/bsdtar" -cnf - --uid 0 --gid 0 --numeric-owner -T -) |
  "$prefix/bin/zstd" -q -3 -T0 >"$archive"
