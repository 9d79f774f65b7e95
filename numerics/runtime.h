// The two choices that change the kernels' speed and never their bits: threads and instruction set.
// Change them only while no kernel runs.
#ifndef VERBATIM_NUMERICS_RUNTIME_H_
#define VERBATIM_NUMERICS_RUNTIME_H_

#include <string>
#include <string_view>
#include <vector>

namespace verbatim::numerics {

inline constexpr int kMaxThreads = 1024;

// The processors that this process may use; the default number of threads.
int AvailableProcessors();
// From 1 to kMaxThreads. A forked child starts threads of its own.
void SetThreads(int threads);
// For a process that keeps the number elsewhere. Each kernel asks anew, until SetThreads is called.
void SetThreadSource(int (*source)());
int Threads();

// Those of "avx512", "avx2", "neon" and "scalar" that this processor has, best first.
std::vector<std::string> AvailableIsas();
// False, and nothing changes, unless `name` is available. The default is the best.
[[nodiscard]] bool SetIsa(std::string_view name);
std::string_view Isa();

}  // namespace verbatim::numerics

#endif  // VERBATIM_NUMERICS_RUNTIME_H_
