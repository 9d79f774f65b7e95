#!/usr/bin/env bash
# Writes compile_commands.json for clangd and other editors' tools. Every file takes the same flags.
#   ./bazel run //tools:compile_commands
set -euo pipefail
cd "${BUILD_WORKSPACE_DIRECTORY:?run this with ./bazel run //tools:compile_commands}"

quote() {
  local text=${1//\\/\\\\}
  printf '"%s"' "${text//\"/\\\"}"
}

arguments='"clang++"'
for flag in "$@" -iquote. -iquotebazel-bin; do arguments+=", $(quote "$flag")"; done
separator="["
while IFS= read -r -d '' file; do
  file=$(quote "${file#./}")
  printf '%s\n{"directory": %s, "file": %s, "arguments": [%s, "-c", %s]}' \
    "$separator" "$(quote "$PWD")" "$file" "$arguments" "$file"
  separator=","
done < <(find . -name '*.cc' -print0 | sort -z) >compile_commands.json
printf '\n]\n' >>compile_commands.json
echo "wrote $PWD/compile_commands.json"
