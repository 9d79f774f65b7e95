// Stand-ins for the C library's inexact functions, which `**`, `math`, optimisers and schedulers
// call outside PyTorch's dispatcher. glibc chooses them by processor, and changes them between
// versions.
#ifndef VERBATIM_PYTHON_HOST_MATH_H_
#define VERBATIM_PYTHON_HOST_MATH_H_

#include "python/redirect.h"

namespace verbatim::python {

Replacements PortableMath();

}  // namespace verbatim::python

#endif  // VERBATIM_PYTHON_HOST_MATH_H_
