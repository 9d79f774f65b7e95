// Stands between the product and the system calls that change the disk. The linker's --wrap puts it
// there, so the product needs no hooks. No sync reaches the disk: these tests never cut the power.
#ifndef VERBATIM_TESTS_ROBUSTNESS_FAULTS_H_
#define VERBATIM_TESTS_ROBUSTNESS_FAULTS_H_

#include <cstdint>
#include <functional>

namespace verbatim {

enum class Call : uint8_t { kWrite, kSyncFile, kSyncDirectory, kRename, kUnlink };

// While it lives, `hook` sees each call first and returns 0, or the errno to fail it with. A file's
// first write is short, so that a fault can fall in its middle.
class ScopedFaults {
 public:
  explicit ScopedFaults(std::function<int(Call)> hook);
  ~ScopedFaults();

 private:
  std::function<int(Call)> hook_;
};

}  // namespace verbatim

#endif  // VERBATIM_TESTS_ROBUSTNESS_FAULTS_H_
