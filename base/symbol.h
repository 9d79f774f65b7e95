// For libraries that are loaded on demand.
#ifndef VERBATIM_BASE_SYMBOL_H_
#define VERBATIM_BASE_SYMBOL_H_

#include <dlfcn.h>

namespace verbatim {

// If it fails, dlerror() says why.
template <typename Function>
bool FindSymbol(void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  return function != nullptr;
}

}  // namespace verbatim

#endif  // VERBATIM_BASE_SYMBOL_H_
