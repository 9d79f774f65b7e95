// For tests that touch files.
#ifndef VERBATIM_BASE_IO_TEST_SUPPORT_H_
#define VERBATIM_BASE_IO_TEST_SUPPORT_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/io/file.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace verbatim {

// For a step that the test is not about.
inline void Must(const absl::Status& status) { ABSL_CHECK_OK(status); }

template <typename T>
T Must(absl::StatusOr<T> value) {
  Must(value.status());
  return *std::move(value);
}

// Matches a Status by its code and a part of its message.
MATCHER_P2(IsError, code, text, "") {
  return arg.code() == code && arg.message().find(text) != std::string::npos;
}

inline std::string NewTestDirectory() {
  std::string path = testing::TempDir() + UniqueName();
  Must(MakeDirectories(path));
  return path;
}

inline std::string Slurp(const std::string& path) { return Must(ReadFile(path, 1 << 30)); }

// Bytes that do not compress.
inline std::string Noise(size_t size, uint64_t seed) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) {
    seed = (seed * 6364136223846793005) + 1442695040888963407;
    byte = static_cast<char>(seed >> 56);
  }
  return bytes;
}

}  // namespace verbatim

#endif  // VERBATIM_BASE_IO_TEST_SUPPORT_H_
