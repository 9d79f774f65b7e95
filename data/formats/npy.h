// NumPy's .npy files, and .npz archives of them.
#ifndef VERBATIM_DATA_FORMATS_NPY_H_
#define VERBATIM_DATA_FORMATS_NPY_H_

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "data/dataset.h"

namespace verbatim {

// Booleans, integers or floats, in either byte order and in C's or Fortran's order.
class NpyArray {
 public:
  static absl::StatusOr<NpyArray> Parse(SourceBytes file);

  const std::vector<int64_t>& shape() const { return shape_; }
  int64_t size() const { return size_; }
  bool holds_bytes() const { return kind_ == 'u' && width_ == 1; }

  // `index` counts in C's order.
  double operator[](int64_t index) const;

  // Such as "a.npz/x.npy: its shape is (3, 2)" and "a.npz/x.npy: offset 136", for messages.
  std::string Described() const;
  std::string Place(int64_t index) const;

 private:
  int64_t Offset(int64_t index) const;

  SourceBytes file_;
  int64_t start_ = 0;
  char kind_ = 0;
  int width_ = 0;
  bool big_endian_ = false;
  bool fortran_order_ = false;
  std::vector<int64_t> shape_;
  int64_t size_ = 1;
};

// Each array under the name of its file or member, less ".npy". One that cannot be read is an error
// only for whoever needs it.
using NpyArrays = std::map<std::string, absl::StatusOr<NpyArray>, std::less<>>;
absl::StatusOr<NpyArrays> ReadNpyArrays(std::span<const SourceBytes> files);

}  // namespace verbatim

#endif  // VERBATIM_DATA_FORMATS_NPY_H_
