# Loading this package installs the Python environment, so it holds nothing else.

load("@verbatim_peer//:environment.bzl", "PREFIX")

sh_test(
    name = "recompute_test",
    size = "small",
    srcs = ["recompute_test.sh"],
    args = [PREFIX + "/bin/python"],
    data = [
        "recompute.py",
        "//:verbatim",
        "//docs:spec.md",
    ],
    tags = ["manual"],
)

sh_test(
    name = "safetensors_test",
    size = "small",
    srcs = ["safetensors_test.sh"],
    args = [PREFIX + "/bin/python"],
    data = [
        "open_tensors.py",
        "//:verbatim",
    ],
    tags = ["manual"],
)
