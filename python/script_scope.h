// The portable scope with all that a Python process needs besides: PyTorch's number of threads,
// portable functions in place of the C library's, and tensors that start as zeros.
#ifndef VERBATIM_PYTHON_SCRIPT_SCOPE_H_
#define VERBATIM_PYTHON_SCRIPT_SCOPE_H_

namespace verbatim::python {

// The caller counts nested uses, and never makes these calls at the same time.
void OpenScriptScope();
void CloseScriptScope();

}  // namespace verbatim::python

#endif  // VERBATIM_PYTHON_SCRIPT_SCOPE_H_
