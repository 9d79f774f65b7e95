#!/usr/bin/env bash
# The product and attention kernels keep all in registers:  spills_test.sh PTXAS
set -euo pipefail
for architecture in sm_80 sm_86 sm_89 sm_90; do
  for module in product attention; do
    "$1" -arch="$architecture" --warn-on-spills --warn-on-local-memory-usage --warning-as-error \
      "numerics/cuda/kernels/ptx/$module.ptx" -o "$TEST_TMPDIR/$module.cubin"
  done
done
