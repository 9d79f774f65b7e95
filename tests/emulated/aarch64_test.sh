#!/usr/bin/env bash
# The kernels' digests on emulated Arm processors:  aarch64_test.sh INCLUDE_DIRECTORY
set -euo pipefail
out=$TEST_TMPDIR
# Of that directory only Highway and Abseil are used, and only their headers.
mkdir "$out/include"
ln -s "$1/hwy" "$1/absl" "$out/include"
compile=(aarch64-linux-gnu-g++ -std=c++20 -O2 -DNDEBUG -ffp-contract=off -fno-math-errno
  -DHWY_COMPILE_ONLY_STATIC -I. -isystem "$out/include" -pthread -static)

for source in numerics/*.cc numerics/isa/{choice,scalar}.cc; do
  "${compile[@]}" -c "$source" -o "$out/$(basename "$source").o"
done

check() {
  local isa=$1 processor=$2
  shift 2
  "${compile[@]}" "$@" numerics/isa/vector.cc "$out"/*.o -o "$out/$isa"
  qemu-aarch64 -cpu "$processor" "$out/$isa" 2>"$out/isa" | diff numerics/kernel_digests.txt -
  diff <(echo "$isa") "$out/isa"
}
check neon cortex-a72 -march=armv8-a
check sve512 max,sve-default-vector-length=64 -march=armv8.2-a+sve -msve-vector-bits=512
