#!/usr/bin/env bash
# Runs a test's script with the Python that Bazel has installed.
exec "$@"
