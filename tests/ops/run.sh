#!/usr/bin/env bash
# run.sh PYTHON SCRIPT [ARGUMENT...]
# Some of op_db's samples come in the order of a set.
export PYTHONHASHSEED=0 PYTHONDONTWRITEBYTECODE=1
exec "$@"
