#!/usr/bin/env bash
# Writes an empty stand-in for the oldest C++ library that PyTorch runs on, that of GCC 8. What links
# against it loads beside any PyTorch, although the locked compiler is far newer.
#   old_libstdcxx.sh OUT PREFIX
set -euo pipefail
out=$1 prefix=$2
tool=$prefix/bin/x86_64-conda-linux-gnu
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
"$tool-readelf" --wide --dyn-syms "$prefix/lib/libstdc++.so.6" | awk -v map="$work/map" '
  split($8, name, "@@") == 2 && name[2] ~ /^(GLIBCXX_3\.4(\.(1?[0-9]|2[0-5]))?|CXXABI_1\.3(\.([0-9]|1[01]))?)$/ {
    print ".section " ($4 == "TLS" ? ".tbss" : $4 == "OBJECT" ? ".data" : ".text")
    print ".globl " name[1] "; .type " name[1] ", STT_" $4 "; " name[1] ": .zero 8"
    symbols[name[2]] = symbols[name[2]] name[1] "; "
  }
  END { for (version in symbols) print version " { global: " symbols[version] "};" | "sort >" map }
' >"$work/stub.s"
"$tool-as" --noexecstack "$work/stub.s" -o "$work/stub.o"
"$tool-ld" -shared -soname libstdc++.so.6 --version-script "$work/map" "$work/stub.o" -o "$out"
