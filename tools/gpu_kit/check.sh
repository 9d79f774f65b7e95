#!/usr/bin/env bash
# The kit's entry point, packed as `check`:  check [PART...] [--help]
set -euo pipefail
kit=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PYTHONPATH=$kit:$kit/bench${PYTHONPATH:+:$PYTHONPATH} exec python3 -P -m gpu_kit.check "$@"
