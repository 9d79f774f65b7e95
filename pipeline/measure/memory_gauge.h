// This process's resident memory, and its peak since a moment of the caller's choosing.
#ifndef VERBATIM_PIPELINE_MEASURE_MEMORY_GAUGE_H_
#define VERBATIM_PIPELINE_MEASURE_MEMORY_GAUGE_H_

#include <cstdint>
#include <optional>

#include "base/io/file.h"

namespace verbatim {

class MemoryGauge {
 public:
  struct Reading {
    int64_t bytes = 0;
    int64_t peak_bytes = 0;
  };

  MemoryGauge();

  // Reads, and starts the peak anew. Absent if the kernel does not offer both.
  std::optional<Reading> ReadAndReset() const;

 private:
  FileDescriptor status_;
  FileDescriptor reset_;
};

}  // namespace verbatim

#endif  // VERBATIM_PIPELINE_MEASURE_MEMORY_GAUGE_H_
