#!/usr/bin/env bash
# The kernels' digests and the twins' goldens on an emulated processor:  x86_test.sh MODEL ISA
set -euo pipefail
qemu=(qemu-x86_64 -cpu "$1")

"${qemu[@]}" numerics/kernel_digests 2>"$TEST_TMPDIR/isa" | diff numerics/kernel_digests.txt -
# Before it come qemu's warnings about features that it lacks.
diff <(echo "$2") <(tail -n 1 "$TEST_TMPDIR/isa")
"${qemu[@]}" tests/emulated/twins_test
