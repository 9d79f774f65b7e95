# These install the Python environment, so they run only when named.

sh_test(
    name = "recompute_test",
    size = "small",
    srcs = ["recompute_test.sh"],
    args = ["$(rootpath @verbatim_peer//:python)"],
    data = [
        "recompute.py",
        "//:verbatim",
        "//docs:fields.md",
        "@verbatim_peer//:python",
    ],
    tags = ["manual"],
)

sh_test(
    name = "safetensors_test",
    size = "small",
    srcs = ["safetensors_test.sh"],
    args = ["$(rootpath @verbatim_peer//:python)"],
    data = [
        "open_tensors.py",
        "//:verbatim",
        "@verbatim_peer//:python",
    ],
    tags = ["manual"],
)
