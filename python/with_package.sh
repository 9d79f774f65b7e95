#!/usr/bin/env bash
# Runs Python with the package of Bazel's runfiles:  with_package.sh PYTHON VERSION_FILE ARGUMENT...
# An argument that starts with SOURCE/ names a file in the workspace, for `bazel run` to write.
set -euo pipefail
python=$1
PYTHONPATH=$PWD/$(dirname "$2")/..
export PYTHONPATH
shift 2
# A test has no home directory.
if [[ -n "${TEST_TMPDIR:-}" ]]; then export XDG_CACHE_HOME=$TEST_TMPDIR; fi
exec "$python" "${@/#SOURCE\//${BUILD_WORKSPACE_DIRECTORY:-}/}"
