#!/usr/bin/env bash
# Tells Bazel which commit it builds, for the provenance of runs.
if commit=$(git rev-parse --verify --quiet HEAD 2>/dev/null); then
  echo "STABLE_COMMIT $commit"
  [[ -z "$(git --no-optional-locks status --porcelain)" ]] && echo "STABLE_DIRTY false" || echo "STABLE_DIRTY true"
fi
