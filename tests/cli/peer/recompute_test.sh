#!/usr/bin/env bash
# The id and the result that the docs lead to are those that the program prints.
set -euo pipefail
python=$1 out=$TEST_TMPDIR/out
./verbatim run nanogpt_12m_mini --offline --store "$TEST_TMPDIR/store" --out "$out" \
  --set seed=18446744073709551615 --set 'description=café "#{"' --set optimizer.adamw.beta1=-0.0 \
  >"$TEST_TMPDIR/report"
diff <("$python" tests/cli/peer/recompute.py docs/fields.md "$out") \
  <(awk '$1 == "id" || $1 == "result" { print $2 }' "$TEST_TMPDIR/report")
grep -Eq '^result +[0-9a-f]{64}$' "$TEST_TMPDIR/report"
