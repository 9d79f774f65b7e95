#!/usr/bin/env bash
# The kernels' digests and the minis' goldens on an emulated processor:  x86_test.sh MODEL ISA
set -euo pipefail
qemu=(qemu-x86_64 -cpu "$1")

"${qemu[@]}" numerics/kernel_digests 2>"$TEST_TMPDIR/isa" | diff numerics/kernel_digests.txt -
# qemu warns there of features that it lacks.
diff <(echo "$2") <(grep -v '^qemu' "$TEST_TMPDIR/isa")
"${qemu[@]}" tests/emulated/minis_test
