#!/usr/bin/env bash
# Formats the given files in place; without arguments, every file of the repository.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
lint=$(third_party/provision.sh lint)/bin
files() {
  git ls-files --cached --others --exclude-standard -- "${paths[@]}" | grep -E "$1" || true
}
paths=("$@")
files '\.(cc|cu|h|inc)$' | xargs -r "$lint/clang-format" -i
files '(^|/)(BUILD|WORKSPACE)$|\.bzl$' | xargs -r "$lint/buildifier" -lint=fix
files '\.py$' | xargs -r "$lint/ruff" format --quiet
