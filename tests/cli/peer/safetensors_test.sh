#!/usr/bin/env bash
# Python's safetensors opens the weights and the final checkpoint.
set -euo pipefail
python=$1 out=$TEST_TMPDIR/out
export VERBATIM_STORE=$TEST_TMPDIR/store VERBATIM_OFFLINE=1
./verbatim run nanogpt_12m_mini --out "$out"
tar xf "$(./verbatim export nanogpt_12m_mini --checkpoints --out "$out")" -C "$out"
final=$(find "$out" -name 'checkpoint-*' | sort -V | tail -n 1)
"$python" tests/cli/peer/open_tensors.py "$out/results.json" "$out/model.safetensors" "$final"
