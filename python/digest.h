// Digests of tensors, which depend on their types, shapes and values, and on nothing else.
#ifndef VERBATIM_PYTHON_DIGEST_H_
#define VERBATIM_PYTHON_DIGEST_H_

#include <ATen/core/Tensor.h>

#include <map>
#include <string>

namespace verbatim::python {

// Whether Canonical() can read it. A meta tensor has no values, and a subclass keeps its own.
bool HasValues(const at::Tensor& tensor);

// Dense, contiguous and on the host, with one bit pattern for NaN, since processors differ in
// theirs.
at::Tensor Canonical(const at::Tensor& tensor);

// The SHA-256 of a safetensors file of these, laid out as base/safetensors.h does it.
std::string Digest(const std::map<std::string, at::Tensor>& tensors,
                   const std::map<std::string, std::string>& metadata);

}  // namespace verbatim::python

#endif  // VERBATIM_PYTHON_DIGEST_H_
