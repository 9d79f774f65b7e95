# A test keeps this page in step with the protos.
exports_files(["spec.md"])
