load("@verbatim//:defs.bzl", "verbatim_py_test")

# bazel test //python:spirals; bazel run //python:spirals_record
verbatim_py_test(
    name = "spirals",
    args = ["--epochs=3"],
    script = "spirals.py",
    # It installs PyTorch, so it runs only when named.
    tags = ["manual"],
)
