// What the pipeline knows of data. A reader decodes files into records, which are hashed and
// cached, and opens records as a dataset, which makes batches.
#ifndef VERBATIM_DATA_DATASET_H_
#define VERBATIM_DATA_DATASET_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "base/array.h"

namespace verbatim {

class Data;  // data/data.proto

enum class Split : uint8_t { kTrain, kValidation };

// What a model needs to know of its data in order to be built. Zero where it does not apply.
struct DataShape {
  int64_t vocabulary = 0;
  int64_t context = 0;
};

// Converts between text and a language model's tokens.
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;
  // InvalidArgument for text that the vocabulary cannot spell.
  virtual absl::StatusOr<std::vector<int64_t>> Encode(std::string_view text) const = 0;
  virtual std::string Decode(std::span<const int64_t> tokens) const = 0;
};

class Dataset {
 public:
  virtual ~Dataset() = default;
  virtual DataShape shape() const = 0;
  // The number of examples; never zero.
  virtual int64_t size(Split split) const = 0;
  // Named arrays whose first dimension runs over `examples`, each an index below size(split).
  virtual Arrays Batch(Split split, std::span<const int64_t> examples) const = 0;
  // Null unless the data is text.
  virtual const Tokenizer* tokenizer() const { return nullptr; }
};

// A source file whose hash has been checked on these very bytes.
struct SourceBytes {
  std::string name;  // For messages.
  std::string bytes;
};

// Both functions are pure, and give InvalidArgument for bad data.
struct Reader {
  // `files` is one of the spec's sources, or empty if the spec has none.
  absl::StatusOr<Arrays> (*decode)(const Data& data, std::span<const SourceBytes> files);
  absl::StatusOr<std::unique_ptr<Dataset>> (*open)(const Data& data, const Arrays& records,
                                                   uint64_t split_seed);
};

}  // namespace verbatim

#endif  // VERBATIM_DATA_DATASET_H_
