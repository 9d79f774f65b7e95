#!/usr/bin/env bash
# Packs a program with the libraries that it loads and their licences, to run wherever it is put.
#   dist.sh ARCHIVE PROGRAM PREFIX LICENCE
set -euo pipefail
archive=$1 program=$2 prefix=$3 licence=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/verbatim
mkdir -p "$root"/{bin,lib/ucx,licences}
install -m 644 "$licence" "$root/LICENSE"
install -m 755 "$program" "$root/bin/verbatim"

fail() {
  echo "dist: $*" >&2
  exit 1
}
dynamic() { "$prefix/bin/x86_64-conda-linux-gnu-readelf" -d "$1" | sed -n "s/.*($2).*\[\(.*\)\]/\1/p"; }

# The libraries already look beside themselves. The program's longer path is overwritten in place.
# shellcheck disable=SC2016
relative='$ORIGIN/../lib'
offset=$(grep -obUaF -m1 "$prefix/lib" "$program" | sed -n '1s/:.*//p')
{ printf %s "$relative" && cat /dev/zero || true; } | head -c $((${#prefix} + 4)) |
  dd of="$root/bin/verbatim" bs=1 seek="$offset" conv=notrunc status=none
[[ "$(dynamic "$root/bin/verbatim" RPATH)" == "$relative" ]] || fail "cannot relocate $program"

# take PATH: a file of the environment with all that it needs. Other names of it become links.
declare -A taken
take() {
  local real
  [[ -e "$prefix/$1" && ! -e "$root/$1" ]] || return 0
  real=$(realpath --relative-to="$prefix" "$prefix/$1")
  if [[ -n "${taken[$real]:-}" ]]; then
    ln -sr "$root/${taken[$real]}" "$root/$1"
    return
  fi
  taken[$real]=$1
  install -m 755 "$prefix/$1" "$root/$1"
  take_needs "$root/$1"
}
take_needs() {
  local name
  for name in $(dynamic "$1" NEEDED); do take "lib/$name"; done
}
take_needs "$program"
# These are loaded or started by name.
for path in lib/libmpi.so.12 lib/ucx/libuct_cma.so.0 bin/mpiexec bin/hydra_pmi_proxy; do
  [[ -e "$prefix/$path" ]] || fail "the environment lacks $path"
  take "$path"
done

# A package's licence texts lie in the installer's cache, and not in the environment.
value() { sed -n "s/^ *\"$1\": \"\(.*\)\",\{0,1\}\$/\1/p" "$2" | sed -n 1p; }
# shellcheck disable=SC2062
mapfile -t records < <(printf '"%s"\n' "${!taken[@]}" | grep -lFf - "$prefix"/conda-meta/*.json)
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
