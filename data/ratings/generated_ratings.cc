// Ratings that follow from each user's generosity and each film's merit, with a little noise.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "base/registry.h"
#include "data/ratings/generated_ratings.pb.h"
#include "data/ratings/ratings.h"
#include "numerics/random.h"

namespace verbatim {
namespace {

enum class Trait : uint8_t { kUser, kFilm, kNoise };

numerics::RandomStream Stream(Trait trait, uint64_t item) {
  return numerics::RandomStream({.purpose = numerics::Purpose::kGeneratedData,
                                 .item = item,
                                 .draw = static_cast<uint32_t>(trait)});
}

absl::StatusOr<Arrays> Decode(const Data& data, std::span<const SourceBytes> /*files*/) {
  const GeneratedRatings& config = data.GetExtension(generated_ratings);
  RatingTables tables;
  for (int film = 0; film < config.films(); ++film) {
    for (int genre = 0; genre < RatingTables::kGenres; ++genre) {
      tables.genres.push_back(Stream(Trait::kFilm, film).Below(1 + genre, 2));
    }
  }
  for (int user = 0; user < config.users(); ++user) {
    const numerics::RandomStream traits = Stream(Trait::kUser, user);
    tables.users.push_back(15 + traits.Below(1, 60));
    tables.users.push_back(traits.Below(2, 2));
    tables.users.push_back(traits.Below(3, 5));
    for (int film = 0; film < config.films(); ++film) {
      const double liking = traits.Unit(0) + Stream(Trait::kFilm, film).Unit(0) +
                            (Stream(Trait::kNoise, user).Unit(film) / 8);
      tables.ratings.push_back(user);
      tables.ratings.push_back(film);
      tables.ratings.push_back(std::min(5, 1 + static_cast<int>(3 * liking)));
    }
  }
  return std::move(tables).ToRecords();
}

absl::StatusOr<std::unique_ptr<Dataset>> Open(const Data& data, const Arrays& records,
                                              uint64_t split_seed) {
  const GeneratedRatings& config = data.GetExtension(generated_ratings);
  return OpenRatings(records, {config.train_fraction(), config.test_fraction()}, split_seed);
}

const bool kRegistered = Registry<Reader>::Add(
    "verbatim.generated_ratings", {.decode = Decode, .open = Open, .reads_files = false});

}  // namespace
}  // namespace verbatim
