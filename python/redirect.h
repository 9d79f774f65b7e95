// Sends the calls that loaded libraries make to a function of the C library elsewhere, by rewriting
// their tables of addresses. LD_PRELOAD does the same, but only for a process that is yet to start.
#ifndef VERBATIM_PYTHON_REDIRECT_H_
#define VERBATIM_PYTHON_REDIRECT_H_

#include <map>
#include <string_view>

namespace verbatim::python {

using Replacements = std::map<std::string_view, void*>;

template <typename Function>
void* Address(Function* function) {
  return reinterpret_cast<void*>(function);
}

// For every library, and those that the interpreter imports later, until the calls are restored.
void RedirectCalls(const Replacements& replacements);
void RestoreCalls();

// For the interpreter alone, and for good.
void RedirectInterpreterCalls(const Replacements& replacements);

}  // namespace verbatim::python

#endif  // VERBATIM_PYTHON_REDIRECT_H_
