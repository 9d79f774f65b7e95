// The reader of CIFAR's binary files. A record is a label (CIFAR-100: the coarse one, then the fine
// one) and planes of red, green and blue, each 32 x 32 bytes.
#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/registry.h"
#include "base/sha256.h"
#include "base/status.h"
#include "data/formats/unpack.h"
#include "data/image/cifar.pb.h"
#include "data/image/images.h"

namespace verbatim {
namespace {

constexpr int64_t kSide = 32;
constexpr int64_t kPlane = kSide * kSide;
constexpr int kCoarseClasses = 20;

// The last file of each list validates.
constexpr auto kFilesOf10 =
    std::to_array<std::string_view>({"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin",
                                     "data_batch_4.bin", "data_batch_5.bin", "test_batch.bin"});
constexpr auto kFilesOf100 = std::to_array<std::string_view>({"train.bin", "test.bin"});

// The names are not read from the source, so that its records do not depend on how it spells them.
constexpr std::string_view kNamesOf10 =
    "airplane automobile bird cat deer dog frog horse ship truck";
constexpr std::string_view kNamesOf100 =
    "apple aquarium_fish baby bear beaver bed bee beetle bicycle bottle bowl boy bridge bus "
    "butterfly camel can castle caterpillar cattle chair chimpanzee clock cloud cockroach couch "
    "crab crocodile cup dinosaur dolphin elephant flatfish forest fox girl hamster house kangaroo "
    "keyboard lamp lawn_mower leopard lion lizard lobster man maple_tree motorcycle mountain mouse "
    "mushroom oak_tree orange orchid otter palm_tree pear pickup_truck pine_tree plain plate poppy "
    "porcupine possum rabbit raccoon ray road rocket rose sea seal shark shrew skunk skyscraper "
    "snail snake spider squirrel streetcar sunflower sweet_pepper table tank telephone television "
    "tiger tractor train trout tulip turtle wardrobe whale willow_tree wolf woman worm";

struct Picture {
  std::string_view planes;
  uint8_t label = 0;
  std::string sha256 = {};
};

absl::Status AddPictures(const SourceBytes& file, int classes, std::vector<Picture>& pictures) {
  const std::vector<int> limits =
      classes == 10 ? std::vector{classes} : std::vector{kCoarseClasses, classes};
  const size_t record = limits.size() + (3 * kPlane);
  const std::string_view bytes = file.bytes;
  if (bytes.empty() || bytes.size() % record != 0) {
    return BadInput(file.name, ": offset ", bytes.size(), ": it ends after ", bytes.size() % record,
                    " of a record's ", record, " bytes; fetch the binary version of CIFAR-",
                    classes, " again");
  }
  for (size_t start = 0; start < bytes.size(); start += record) {
    uint8_t label = 0;
    for (size_t i = 0; i < limits.size(); ++i) {
      label = bytes[start + i];
      if (label < limits[i]) continue;
      return BadInput(file.name, ": offset ", start + i, ": label ", int{label}, " is not below ",
                      limits[i], "; fetch the file again");
    }
    pictures.push_back({bytes.substr(start + limits.size(), 3 * kPlane), label});
  }
  return absl::OkStatus();
}

// The choice and its order follow from the content alone, so a subset is its own subset.
absl::Status KeepSubset(int per_class, int classes, std::vector<Picture>& pictures) {
  for (Picture& picture : pictures) picture.sha256 = Sha256(picture.planes);
  std::ranges::sort(pictures, {}, [](const Picture& p) { return std::tie(p.sha256, p.label); });
  std::vector<int> seen(classes);
  std::vector<Picture> kept;
  for (Picture& picture : pictures) {
    if (++seen[picture.label] <= per_class) kept.push_back(std::move(picture));
  }
  pictures = std::move(kept);
  const auto rarest = std::ranges::min_element(seen);
  if (*rarest >= per_class) return absl::OkStatus();
  return BadInput("it is ", per_class, ", but the files hold ", *rarest, " images of class ",
                  rarest - seen.begin(), "; lower it or use the full archive");
}

absl::StatusOr<LabelledImages> ReadSplit(std::span<const SourceBytes> files, int classes,
                                         int per_class, std::string_view field) {
  std::vector<Picture> pictures;
  for (const SourceBytes& file : files) {
    VERBATIM_RETURN_IF_ERROR(AddPictures(file, classes, pictures));
  }
  if (per_class > 0) {
    VERBATIM_RETURN_IF_ERROR(WithContext(KeepSubset(per_class, classes, pictures), field));
  }
  const int64_t count = std::ssize(pictures);
  std::vector<uint8_t> pixels(count * 3 * kPlane);
  std::vector<uint8_t> labels;
  uint8_t* next = pixels.data();
  for (const Picture& picture : pictures) {
    const std::string_view planes = picture.planes;
    for (int64_t i = 0; i < kPlane; ++i) {
      for (int64_t c = 0; c < 3; ++c) *next++ = planes[(c * kPlane) + i];
    }
    labels.push_back(picture.label);
  }
  return LabelledImages{Array::Of(std::move(pixels), {count, kSide, kSide, 3}),
                        Array::Of(std::move(labels), {count})};
}

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> files) {
  const Cifar& config = data.GetExtension(cifar);
  const int classes = config.classes();
  if (classes != 10 && classes != 100) {
    return BadInput("data.cifar.classes is ", classes, "; it takes 10 or 100");
  }
  std::span<const std::string_view> names = kFilesOf100;
  if (classes == 10) names = kFilesOf10;
  VERBATIM_ASSIGN_OR_RETURN(const std::vector<SourceBytes> found, FindFiles(files, names));
  VERBATIM_ASSIGN_OR_RETURN(const LabelledImages train,
                            ReadSplit(std::span(found).first(found.size() - 1), classes,
                                      config.train_per_class(), "data.cifar.train_per_class"));
  VERBATIM_ASSIGN_OR_RETURN(
      const LabelledImages validation,
      ReadSplit(std::span(found).last(1), classes, config.validation_per_class(),
                "data.cifar.validation_per_class"));
  return ImageRecords(train, validation);
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const Cifar& config = data.GetExtension(cifar);
  ImageOptions options = ImageOptionsOf(data, config, split_seed);
  options.class_names = absl::StrSplit(config.classes() == 10 ? kNamesOf10 : kNamesOf100, ' ');
  options.classes = std::ssize(options.class_names);
  return OpenImages(records, options);
}

bool Wants(std::string_view path) {
  return IndexOfName(path, kFilesOf10).has_value() || IndexOfName(path, kFilesOf100).has_value();
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.cifar", {.decode = Decode, .open = Open, .wants_from_folder = Wants});

}  // namespace
}  // namespace verbatim
